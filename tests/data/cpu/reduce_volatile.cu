// A reduction from before __syncwarp(): the last warp goes on without barriers, through volatile shared memory.
template <unsigned Block>
__global__ void reduce_volatile(const int* in, int* sums, unsigned n) {
    __shared__ int partial[Block];
    const unsigned t = threadIdx.x;
    int sum = 0;
    for (unsigned i = blockIdx.x * Block + t; i < n; i += Block * gridDim.x)
        sum += in[i];
    partial[t] = sum;
    __syncthreads();
    if (Block >= 256) {
        if (t < 128)
            partial[t] += partial[t + 128];
        __syncthreads();
    }
    if (Block >= 128) {
        if (t < 64)
            partial[t] += partial[t + 64];
        __syncthreads();
    }
    if (t < 32) {
        volatile int* last = partial;
        last[t] += last[t + 32];
        last[t] += last[t + 16];
        last[t] += last[t + 8];
        last[t] += last[t + 4];
        last[t] += last[t + 2];
        last[t] += last[t + 1];
    }
    if (t == 0)
        sums[blockIdx.x] = partial[0];
}
