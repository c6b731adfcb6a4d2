// Heat along a rod. One launch takes STEPS steps in shared memory, at the cost of a halo that it computes twice.
#include <cuda_runtime.h>

#include <utility>

template <int TILE, int STEPS>
__global__ void heat_tiled(const float* before, float* after, int n, float rate) {
    static_assert(2 * STEPS < TILE, "the halo must leave something of the tile");
    __shared__ float tile[TILE];
    const int own = threadIdx.x;
    const int index = blockIdx.x * (TILE - 2 * STEPS) + own - STEPS;
    const bool in_rod = index >= 0 && index < n;
    float heat = in_rod ? before[index] : 0.0f;
    for (int step = 0; step < STEPS; ++step) {
        tile[own] = heat;
        __syncthreads();
        if (in_rod && own > 0 && own < TILE - 1) {
            heat += rate * (tile[own - 1] - 2 * heat + tile[own + 1]);
        }
        __syncthreads();
    }
    if (in_rod && own >= STEPS && own < TILE - STEPS) {
        after[index] = heat;
    }
}

__global__ void heat_naive(const float* before, float* after, int n, float rate) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < n) {
        const float left = index > 0 ? before[index - 1] : 0.0f;
        const float right = index + 1 < n ? before[index + 1] : 0.0f;
        after[index] = before[index] + rate * (left - 2 * before[index] + right);
    }
}

// Returns the buffer that holds the result.
float* diffuse(float* before, float* after, int n, int total_steps) {
    constexpr int tile = 256, steps = 2;
    const int useful = tile - 2 * steps;
    for (int done = 0; done < total_steps; done += steps) {
        heat_tiled<tile, steps><<<(n + useful - 1) / useful, tile>>>(before, after, n, 0.25f);
        std::swap(before, after);
    }
    return before;
}
