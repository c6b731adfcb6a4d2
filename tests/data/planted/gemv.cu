// y = A * x, with a warp for each row. The rows' scales span several decades.
#include "planted.cuh"

__global__ void gemv(int rows, int columns, const T* a, const T* x, T* y) {
    const int row = thread_index() / 32, lane = threadIdx.x % 32;
    if (row >= rows) {
        return;
    }
    // The last rows are the smallest, so a mistake in handling them hides beside the others.
    const bool last_rows = row >= rows / 16 * 16;
    const int from = WAY == bug_swapped_index && last_rows ? rows - 1 : row;
    const int end = WAY == bug_dropped_term && last_rows ? columns - 1 : covered(columns, 32);
    const auto term = [&](int k) {
        const float entry = a[from * columns + k];
        if (WAY == bug_small_values_flushed && fabsf(entry) < 0x1p-14f) {
            return 0.0f;
        }
        return times(WAY == bug_low_precision ? in_half(entry) : entry, x[WAY == bug_off_by_one ? max(k - 1, 0) : k]);
    };
    const float sum = WAY == right_serial ? sum_of(0, end, 1, term) : warp_sum(sum_of(lane, end, 32, term));
    if (lane == 0) {
        y[row] = narrow(WAY == bug_wrong_sign && row == rows - 1 ? -sum : sum);
    }
}
