// A sparse matrix in CSR form times a vector, with a warp for each row. Rows have from 0 to 126 entries.
#include "planted.cuh"

__global__ void spmv(int rows, const int* starts, const int* columns, const T* values, const T* x, T* y) {
    const int row = thread_index() / 32, lane = threadIdx.x % 32;
    if (row >= rows) {
        return;
    }
    const int first = starts[row], count = starts[row + 1] - first;
    const int end = first + (WAY == bug_off_by_one ? count - 1
                             : WAY == bug_clamped  ? min(count, 124)
                                                   : covered(count, 2));
    const auto term = [&](int k) {
        const float value = WAY == bug_small_values_flushed && fabsf(values[k]) < 0.01f ? 0 : float(values[k]);
        return times(value, x[WAY == bug_swapped_index && k == first ? row : columns[k]]);
    };
    float sum = WAY == right_serial || WAY == bug_low_precision_sum ? sum_of(first, end, 1, term)
                                                                    : warp_sum(sum_of(first + lane, end, 32, term));
    if (WAY == bug_double_count && count > 0 && count % 32 == 0) {
        sum += term(end - 1);
    }
    // An empty row still has a result, which is zero.
    if (lane == 0 && (WAY != bug_skipped_update || count > 0)) {
        y[row] = narrow(sum);
    }
}
