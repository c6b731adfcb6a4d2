// The logarithm of softmax over rows of wide logits, with a block for each row.
#include "planted.cuh"

__global__ void log_softmax(int columns, const T* x, T* y) {
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;
    float top = -1e30f;
    for (int k = threadIdx.x % 32; k < columns; k += 32) {
        top = fmaxf(top, x[k]);
    }
    top = warp_max(top);
    const int first = threadIdx.x + (WAY == bug_off_by_one);
    float sum = block_sum(sum_of(first, covered(columns, blockDim.x), blockDim.x, [&](int k) {
        const float shifted = float(x[k]) - top;
        return WAY == bug_small_values_flushed && shifted < -4 ? 0 : exponential(shifted);
    }));
    if (WAY == bug_double_count) {
        // The threads past the end of the row load a zero where they should load minus infinity.
        sum += (blockDim.x - columns % blockDim.x) * expf(-top);
    }
    const float logarithm = WAY == right_fast_math ? fast::log(sum) : WAY == bug_wrong_scale ? log2f(sum) : logf(sum);
    for (int k = threadIdx.x; k < columns; k += blockDim.x) {
        const float logit = x[k];
        float result = WAY == right_other_form ? logit - (top + logarithm) : logit - top - logarithm;
        if (WAY == bug_unstable_form) {
            result = logf(expf(logit - top) / sum + 1e-12f);
        }
        y[k] = narrow(WAY == bug_dropped_term && k == columns - 1 ? logit - top : result);
    }
}
