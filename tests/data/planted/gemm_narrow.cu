// C = A * B + bias, where every variant accumulates in the 16-bit type of the elements.
#include "planted.cuh"

__global__ void gemm_narrow(int n, int depth, const T* a, const T* b, const T* bias, T* c) {
    const int i = thread_index(), row = i / n, column = i % n;
    if (row >= n) {
        return;
    }
    const int end = WAY == bug_off_by_one ? depth - 1 : covered(depth, 8);
    const float offset = WAY == bug_dropped_term ? 0 : float(bias[WAY == bug_swapped_index ? row : column]);
    float sum = WAY == right_other_form ? offset : 0, odd_sum = 0;
    for (int turn = 0; turn < end; ++turn) {
        const int k = WAY == right_reversed ? end - 1 - turn : turn;
        const float left = a[row * depth + (WAY == bug_stale_value && k == end - 1 ? k - 8 : k)],
                    right = b[k * n + column];
        if (WAY == bug_skipped_update && k >= 32 && k < 40 && row % 4 == 0) {
            continue;
        }
        if (WAY == right_half2 && k % 2 == 1) {
            odd_sum = lane_fma(left, right, odd_sum);
        } else {
            sum = WAY == right_unfused ? in_type(sum + in_type(left * right)) : lane_fma(left, right, sum);
        }
    }
    sum = in_type(sum + odd_sum);
    c[i] = T((WAY == bug_wrong_scale ? 1.125f * sum : sum) + (WAY == right_other_form ? 0 : offset));
}
