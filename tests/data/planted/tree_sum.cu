// The sum of positive numbers in two passes, each a tree in shared memory.
#include "planted.cuh"

constexpr int block = 256;

__device__ float tree(float value) {
    __shared__ float values[block];
    const int t = threadIdx.x;
    values[t] = value;
    __syncthreads();
    for (int level = 1; level < block; level *= 2) {
        const int distance = WAY == right_reversed ? level : block / 2 / level;
        const bool adds = WAY == right_reversed ? t % (2 * level) == 0 : t < distance;
        if (adds && !(WAY == bug_skipped_update && distance == block / 2 && t == distance - 1)) {
            values[t] += values[t + distance];
        }
        __syncthreads();
    }
    return values[0];
}

__global__ void first_pass(int n, const T* x, float* partials) {
    const int end = WAY == bug_off_by_one ? n - 1 : covered(n, 4);
    const auto term = [&](int i) {
        return WAY == bug_small_values_flushed && float(x[i]) < 0.05f ? 0.0f : float(x[i]);
    };
    float sum = sum_of(thread_index(), end, gridDim.x * block, term);
    if (WAY == bug_double_count && threadIdx.x == 0 && blockIdx.x > 0) {
        sum += term(thread_index() - 1);
    }
    if (WAY == right_serial) {
        const int share = (n + gridDim.x - 1) / gridDim.x, first = blockIdx.x * share;
        sum = threadIdx.x == 0 ? sum_of(first, min(first + share, n), 1, term) : 0;
    }
    sum = tree(sum);
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = WAY == bug_low_precision ? float(bfloat16(sum)) : sum;
    }
}

__global__ void second_pass(int count, const float* partials, float* total) {
    const float sum = tree(threadIdx.x < count - (WAY == bug_dropped_term) ? partials[threadIdx.x] : 0);
    if (threadIdx.x == 0) {
        *total = sum;
    }
}
