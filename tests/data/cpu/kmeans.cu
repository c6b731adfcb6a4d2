// One step of k-means: each point's nearest centre, and each centre's new sum and count.
#define CENTRES 5
#define FEATURES 3
__constant__ float centres[CENTRES][FEATURES];

__global__ void kmeans(const float* points, int n, int* nearest, float* sums, int* counts) {
    __shared__ float block_sums[CENTRES * FEATURES];
    if (threadIdx.x < CENTRES * FEATURES)
        block_sums[threadIdx.x] = 0;
    __syncthreads();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int best = -1;
        float least = 3e38f;
        for (int c = 0; c < CENTRES; ++c) {
            float distance = 0;
            for (int f = 0; f < FEATURES; ++f) {
                const float gap = points[i * FEATURES + f] - centres[c][f];
                distance += gap * gap;
            }
            if (distance < least)
                least = distance, best = c;
        }
        nearest[i] = best;
        atomicAdd(&counts[best], 1);
        for (int f = 0; f < FEATURES; ++f)
            atomicAdd(&block_sums[best * FEATURES + f], points[i * FEATURES + f]);
    }
    __syncthreads();
    if (threadIdx.x < CENTRES * FEATURES)
        atomicAdd(&sums[threadIdx.x], block_sums[threadIdx.x]);
}
