// Dot products whose terms nearly cancel, gathered with atomics. The second half of y almost undoes the first.
#include "planted.cuh"

__global__ void cancelling_dot(int n, const T* x, const T* y, float* dots) {
    const int row = blockIdx.y, threads = gridDim.x * blockDim.x;
    const auto term = [&](int i) {
        const float left = x[row * n + i], right = y[WAY == bug_swapped_index && i >= n - 2 ? i ^ 1 : i];
        if (WAY == bug_small_values_flushed && fabsf(left * right) < 0.02f) {
            return 0.0f;
        }
        return WAY == bug_low_precision ? in_half(left * right) : times(left, right);
    };
    const int share = (n + threads - 1) / threads, first = thread_index() * share;
    float sum = WAY == right_serial ? sum_of(first, min(first + share, n), 1, term)
                                    : sum_of(thread_index() + (WAY == bug_off_by_one), covered(n, 32), threads, term);
    if (WAY == bug_dropped_term_one && row == 3 && thread_index() == 0) {
        sum -= term(0);
    }
    if (WAY == right_atomics) {
        atomicAdd(&dots[row], sum);
        return;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        atomicAdd(&dots[row], WAY == bug_wrong_sign && blockIdx.x == 1 ? -sum : sum);
    }
}
