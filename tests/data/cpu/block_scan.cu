// Work-efficient exclusive scan of each block's 2 * blockDim.x elements, padded against bank conflicts.
#define PADDED(i) ((i) + ((i) >> 5))
__global__ void block_scan(const int* in, int* out) {
    extern __shared__ int tree[];
    const int n = 2 * blockDim.x, t = threadIdx.x, base = blockIdx.x * n;
    tree[PADDED(t)] = in[base + t];
    tree[PADDED(t + n / 2)] = in[base + t + n / 2];
    int offset = 1;
    for (int d = n >> 1; d > 0; d >>= 1, offset <<= 1) {
        __syncthreads();
        if (t < d)
            tree[PADDED(offset * (2 * t + 2) - 1)] += tree[PADDED(offset * (2 * t + 1) - 1)];
    }
    if (t == 0)
        tree[PADDED(n - 1)] = 0;
    for (int d = 1; d < n; d <<= 1) {
        offset >>= 1;
        __syncthreads();
        if (t < d) {
            const int left = PADDED(offset * (2 * t + 1) - 1), right = PADDED(offset * (2 * t + 2) - 1);
            const int kept = tree[left];
            tree[left] = tree[right];
            tree[right] += kept;
        }
    }
    __syncthreads();
    out[base + t] = tree[PADDED(t)];
    out[base + t + n / 2] = tree[PADDED(t + n / 2)];
}
