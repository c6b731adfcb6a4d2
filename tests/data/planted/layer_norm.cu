// Layer normalisation with a weight and a bias, and a block for each row. The rows' scales differ.
#include "planted.cuh"

__global__ void layer_norm(int columns, float epsilon, const T* x, const T* weight, const T* bias, T* y) {
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;
    const auto total = [&](auto term) { return block_sum(sum_of(threadIdx.x, covered(columns, 8), blockDim.x, term)); };
    const float mean = total([&](int k) { return float(x[k]); }) / columns;
    const float centre = WAY == bug_dropped_term || WAY == right_one_pass ? 0 : mean;
    float variance = total([&](int k) { return times(float(x[k]) - centre, float(x[k]) - centre); }) /
                     (WAY == bug_off_by_one ? columns - 1 : columns);
    variance -= WAY == right_one_pass ? mean * mean : 0;
    epsilon *= WAY == bug_wrong_scale ? 0.1f : 1;
    float scale = WAY == bug_wrong_formula ? 1 / (sqrtf(variance) + epsilon) : inverse_root(variance + epsilon);
    scale = WAY == bug_low_precision ? in_half(scale) : scale;
    for (int k = threadIdx.x; k < columns; k += blockDim.x) {
        const float gain = weight[WAY == bug_swapped_index ? threadIdx.x : k];
        const float offset = WAY == bug_dropped_term_one && k == columns - 1 ? 0 : float(bias[k]);
        if (WAY == right_other_form) {
            y[k] = T(float(x[k]) * (scale * gain) + (offset - mean * scale * gain));
        } else if (WAY == right_half2) {
            y[k] = T(lane_fma((float(x[k]) - mean) * scale, gain, offset));
        } else {
            y[k] = narrow(times((float(x[k]) - mean) * scale, gain) + offset);
        }
    }
}

__global__ void layer_norm_reference(int columns, float epsilon, const T* x, const T* weight, const T* bias, float* y) {
    x += blockIdx.x * columns;
    double mean = 0, variance = 0;
    for (int k = 0; k < columns; ++k) {
        mean += double(float(x[k])) / columns;
    }
    for (int k = 0; k < columns; ++k) {
        variance += (float(x[k]) - mean) * (float(x[k]) - mean) / columns;
    }
    for (int k = 0; k < columns; ++k) {
        y[blockIdx.x * columns + k] =
            float((float(x[k]) - mean) / sqrt(variance + epsilon) * float(weight[k]) + float(bias[k]));
    }
}
