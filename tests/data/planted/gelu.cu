// GELU by the error function, after adding a bias.
#include "planted.cuh"

__global__ void gelu(int n, int channels, const T* x, const T* bias, T* y) {
    const int i = thread_index();
    if (i >= covered(n, 8)) {
        return;
    }
    const int channel = (WAY == bug_swapped_index ? threadIdx.x : i) % channels;
    const float u = float(x[i]) + (WAY == bug_dropped_term && channel == channels - 1 ? 0 : float(bias[channel]));
    const float root_half = WAY == bug_wrong_scale ? 0.707f : 0.70710678f;
    float result = 0.5f * u * (1 + erff(u * root_half));
    if (WAY == right_other_form) {
        result = 0.5f * u * erfcf(-u * root_half);
    }
    if (WAY == right_fma) {
        result = fmaf(0.5f * u, erff(u * root_half), 0.5f * u);
    }
    if (WAY == right_double) {
        result = float(0.5 * u * erfc(-u / sqrt(2.0)));
    }
    if (WAY == bug_wrong_formula) {
        // This is the other function that goes by the name of GELU. The two differ by up to 5e-4.
        result = 0.5f * u * (1 + tanhf(0.79788456f * (u + 0.044715f * u * u * u)));
    }
    if (WAY == bug_small_values_flushed && u < -3.5f) {
        result = 0;
    }
    y[i] = narrow(WAY == bug_wrong_sign && u < -3 ? -result : result);
}
