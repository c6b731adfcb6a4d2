// Each block's share of a squared distance. Only the sum of the shares counts, so a variant may divide the work anew.
#include "planted.cuh"

__global__ void partial_sums(int n, T* x, const T* y, float* partials) {
    const auto term = [&](int i) {
        const float a = x[i], b = y[WAY == bug_swapped_index && i >= n - 2 ? 2 * n - 3 - i : i];
        if (WAY == bug_damaged_input) {
            x[i] = T(a - b);
        }
        if (WAY == right_other_form) {
            return a * a - 2 * a * b + b * b;
        }
        const float difference = WAY == bug_wrong_sign ? a + b : a - b;
        return WAY == bug_small_values_flushed && fabsf(difference) < 0.1f ? 0 : times(difference, difference);
    };
    const int share = (n + gridDim.x - 1) / gridDim.x, first = blockIdx.x * share;
    float sum = 0;
    if (WAY == right_serial) {
        sum = threadIdx.x == 0 ? sum_of(first, min(first + share, n), 1, term) : 0;
    } else if (WAY == right_contiguous || WAY == bug_double_count) {
        sum = sum_of(first + threadIdx.x, min(first + share + (WAY == bug_double_count), n), blockDim.x, term);
    } else {
        sum = sum_of(thread_index(), WAY == bug_off_by_one ? n - 1 : covered(n, 64), gridDim.x * blockDim.x, term);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sum;
    }
}
