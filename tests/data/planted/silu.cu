// SiLU, in place.
#include "planted.cuh"

__global__ void silu(int n, T* x) {
    const int i = thread_index();
    if (i >= covered(n, 2) || (WAY == bug_skipped_update && float(x[i]) > 3)) {
        return;
    }
    const float u = x[i];
    float result = quotient(u, 1 + exponential(-u));
    if (WAY == right_other_form) {
        result = 0.5f * u * (1 + tanhf(0.5f * u));
    }
    if (WAY == right_by_sign) {
        result = u * (u < 0 ? expf(u) : 1) / (1 + expf(-fabsf(u)));
    }
    if (WAY == right_half2) {
        result = u * in_type(1 / in_type(1 + in_type(expf(-u))));
    }
    if (WAY == bug_wrong_scale) {
        result = u / (1 + exp2f(-1.44f * u));
    }
    if (WAY == bug_wrong_formula) {
        result = u * fminf(fmaxf(u + 3, 0), 6) / 6;
    }
    if (WAY == bug_low_precision) {
        result = u / (1 + in_half(expf(-u)));
    }
    if (WAY == bug_double_count && i == n - 1) {
        result = result / (1 + expf(-result));
    }
    x[i] = narrow(WAY == bug_small_values_flushed && u < -7 ? 0 : result);
}
