// Moves each block's positive elements to the front of its share, in order, by votes.
__global__ void compact(const int* in, int* out, int* counts, int* flags) {
    __shared__ int in_warp[32];
    const int base = blockIdx.x * blockDim.x, lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
    const int value = in[base + threadIdx.x];
    const unsigned kept = __ballot_sync(~0u, value > 0);
    if (lane == 0)
        in_warp[warp] = __popc(kept);
    const int total = __syncthreads_count(value > 0);
    int place = __popc(kept & ((1u << lane) - 1));
    for (int w = 0; w < warp; ++w)
        place += in_warp[w];
    if (value > 0)
        out[base + place] = value;
    const int verdict = __any_sync(~0u, value > 95) + 2 * __all_sync(~0u, value > -96) +
                        4 * !!__syncthreads_or(value == 7) + 8 * !!__syncthreads_and(value != 9);
    if (lane == 0)
        flags[(base + threadIdx.x) / 32] = verdict;
    if (threadIdx.x == 0)
        counts[blockIdx.x] = total;
}
