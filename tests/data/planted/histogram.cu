// A weighted histogram by atomics. The first bin gets thousands of samples and the last ones get a few.
#include "planted.cuh"

constexpr int bins = 48;

__global__ void histogram(int n, const float* place, const T* weight, float* totals) {
    __shared__ float own[bins];
    if (threadIdx.x < bins) {
        own[threadIdx.x] = 0;
    }
    __syncthreads();
    const int threads = gridDim.x * blockDim.x;
    for (int turn = thread_index(); turn < covered(n, 4); turn += threads) {
        const int i = WAY == right_reversed ? n - 1 - turn : turn;
        const int bin = min(int(place[i]), WAY == bug_clamped ? bins - 2 : bins - 1);
        float amount = weight[WAY == bug_swapped_index ? min(i ^ 1, n - 1) : i];
        amount = WAY == bug_low_precision ? float(bfloat16(amount)) : amount;
        amount *= WAY == bug_double_count && i == n - 1 ? 2 : 1;
        if (WAY != bug_small_values_flushed || amount > 0.02f) {
            atomicAdd(WAY == right_atomics ? &totals[bin] : &own[bin], amount);
        }
    }
    __syncthreads();
    const bool skipped = WAY == bug_skipped_update && threadIdx.x >= 32 && blockIdx.x == 0;
    if (threadIdx.x < bins - (WAY == bug_off_by_one) && !skipped) {
        atomicAdd(&totals[threadIdx.x], own[threadIdx.x]);
    }
}
