// The mean of each column of positive numbers, where every variant accumulates in the 16-bit type of the elements.
#include "planted.cuh"

__global__ void pool_narrow(int rows, int columns, T* x, T* means) {
    const int column = thread_index();
    if (column >= columns) {
        return;
    }
    const int end = covered(rows, 4);
    float sum = 0, odd_sum = 0;
    for (int turn = WAY == bug_off_by_one; turn < end; ++turn) {
        const int row = WAY == right_reversed ? end - 1 - turn : turn;
        const float value = x[WAY == bug_swapped_index ? column * rows + row : row * columns + column];
        if (WAY == bug_small_values_flushed && value < 0.25f) {
            continue;
        }
        if (WAY == right_half2 && row % 2 == 1) {
            odd_sum = in_type(odd_sum + value);
        } else {
            sum = WAY == right_other_form ? in_type(sum + value / rows) : in_type(sum + value);
        }
    }
    sum = in_type(sum + (WAY == bug_double_count ? float(x[column]) : odd_sum));
    means[column] = T(WAY == right_other_form ? sum : sum / (WAY == bug_wrong_scale ? rows - 1 : rows));
    if (WAY == bug_damaged_input) {
        x[column] = T(sum);
    }
}
