// The logistic function over a range in which its small values span many decades.
#include "planted.cuh"

__global__ void sigmoid(int n, const T* x, T* y) {
    const int i = thread_index();
    if (i >= covered(n, 4)) {
        return;
    }
    float u = x[WAY == bug_off_by_one && threadIdx.x == blockDim.x - 1 ? i - 1 : i];
    u = WAY == bug_clamped ? fmaxf(u, -10) : u;
    float result = quotient(1, 1 + exponential(-u));
    if (WAY == right_by_sign || WAY == bug_dropped_term) {
        const float small = expf(-fabsf(u));
        result = u >= 0 ? 1 / (1 + small) : WAY == bug_dropped_term && u < -3 ? small : small / (1 + small);
    }
    if (WAY == right_other_form) {
        result = expf(fminf(u, 0) - log1pf(expf(-fabsf(u))));
    }
    if (WAY == bug_wrong_formula) {
        result = 0.5f + 0.5f * u / sqrtf(4 + u * u);
    }
    if (WAY == bug_low_precision) {
        result = in_half(result);
    }
    y[i] = narrow(WAY == bug_small_values_flushed && u < -11 ? 0 : result);
}

__global__ void sigmoid_reference(int n, const T* x, T* y) {
    const int i = thread_index();
    if (i < n) {
        y[i] = T(1 / (1 + exp(-double(float(x[i])))));
    }
}
