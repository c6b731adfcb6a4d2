// Inclusive scan of a whole array in one launch: shuffles within a block, then a wait for the block before.
__global__ void chained_scan(const long long* in, long long* out, int n, volatile long long* carries,
                             volatile int* ready, unsigned* tickets) {
    __shared__ long long warp_totals[32], carry;
    __shared__ unsigned block;
    if (threadIdx.x == 0)
        block = atomicAdd(tickets, 1u);
    __syncthreads();
    const int i = block * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    long long sum = i < n ? in[i] : 0;
    for (int by = 1; by < 32; by *= 2) {
        const long long earlier = __shfl_up_sync(0xffffffff, sum, by);
        if (lane >= by)
            sum += earlier;
    }
    if (lane == 31)
        warp_totals[warp] = sum;
    __syncthreads();
    for (int w = 0; w < warp; ++w)
        sum += warp_totals[w];
    if (threadIdx.x == blockDim.x - 1) {
        while (block > 0 && !ready[block - 1]) {
        }
        __threadfence();
        carry = block > 0 ? carries[block - 1] : 0;
        carries[block] = carry + sum;
        __threadfence();
        ready[block] = 1;
    }
    __syncthreads();
    if (i < n)
        out[i] = sum + carry;
}
