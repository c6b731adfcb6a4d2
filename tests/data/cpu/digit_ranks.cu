// A radix sort's ranking step: each key's rank among the equal digits of its warp, and a histogram of all digits.
__global__ void digit_ranks(const unsigned* keys, int n, int* ranks, unsigned* histogram, unsigned* largest) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned present = __ballot_sync(~0u, i < n);
    if (i >= n)
        return;
    const unsigned digit = keys[i] >> 4 & 15, lane = threadIdx.x % 32;
    const unsigned peers = __match_any_sync(present, digit);
    ranks[i] = __popc(peers & ((1u << lane) - 1));
    if (lane == __ffs(peers) - 1)
        atomicAdd(&histogram[digit], __popc(peers));
#if __CUDA_ARCH__ >= 800
    largest[i] = __reduce_max_sync(present, keys[i]);
#else
    for (unsigned left = present; left != 0; left &= left - 1)
        largest[i] = max(left == present ? 0 : largest[i], __shfl_sync(present, keys[i], __ffs(left) - 1));
#endif
}
