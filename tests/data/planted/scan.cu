// Running sums along rows of numbers of both signs, with a warp for each row.
#include "planted.cuh"

__global__ void scan(int columns, const T* x, T* y) {
    const int lane = threadIdx.x;
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;
    if (WAY == right_serial || WAY == right_double) {
        float sum = 0;
        double wide_sum = 0;
        for (int k = 0; lane == 0 && k < columns; ++k) {
            sum += float(x[k]);
            wide_sum += float(x[k]);
            y[k] = WAY == right_double ? T(wide_sum) : T(sum);
        }
        return;
    }
    float carry = 0;
    for (int first = 0; first < covered(columns, 32); first += 32) {
        const int k = first + lane;
        const float value = k < columns ? float(x[k]) : 0;
        float sum = WAY == right_other_form && lane == 0 ? carry + value : value;
        for (int distance = 1; distance < 32; distance *= 2) {
            const float before = __shfl_up_sync(~0u, sum, distance);
            const bool dropped = WAY == bug_dropped_term_one && blockIdx.x == 0 && k == columns - 1 && distance == 1;
            sum += lane >= distance && !dropped ? before : 0;
        }
        sum += WAY == right_other_form ? 0 : carry;
        if (k < columns) {
            y[k] = narrow(WAY == bug_off_by_one ? sum - value : sum);
        }
        if (WAY != bug_stale_value || first + 64 < columns) {
            carry = __shfl_sync(~0u, sum, WAY == bug_dropped_term ? 30 : 31);
        }
        if (WAY == bug_double_count && first == 0) {
            carry += __shfl_sync(~0u, value, 31);
        }
        if (WAY == bug_low_precision) {
            carry = sizeof(T) == 2 ? in_type(carry) : in_half(carry);
        }
    }
}

__global__ void scan_reference(int columns, const T* x, T* y) {
    double sum = 0;
    for (int k = blockIdx.x * columns; k < (blockIdx.x + 1) * columns; ++k) {
        sum += float(x[k]);
        y[k] = T(sum);
    }
}
