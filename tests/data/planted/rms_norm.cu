// RMS normalisation with a warp for each row. One channel is far larger than the rest, as in a language model.
#include "planted.cuh"

__global__ void rms_norm(int columns, float epsilon, T* x, const T* weight, T* y) {
    const int lane = threadIdx.x;
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;
    const float squares = warp_sum(sum_of(lane, covered(columns, 32), 32, [&](int k) { return times(x[k], x[k]); }));
    const float mean = squares / (WAY == bug_wrong_scale ? (columns + 31) / 32 * 32 : columns);
    const float scale = inverse_root(mean + (WAY == bug_dropped_term ? 0 : epsilon));
    for (int k = lane; k < columns; k += 32) {
        const float value = x[k], gain = weight[WAY == bug_off_by_one ? min(k, columns - 2) : k];
        float result = value * scale * gain;
        if (WAY == right_other_form) {
            result = value * gain / sqrtf(mean + epsilon);
        }
        if (WAY == right_half2) {
            result = in_type(value * scale) * gain;
        }
        y[k] = narrow(WAY == bug_small_values_flushed && fabsf(result) < 1e-3f ? 0 : result);
        if (WAY == bug_damaged_input) {
            x[k] = T(value * scale);
        }
    }
}
