// log(1 + exp(x)), over a range in which the small results matter: they are used as step sizes.
#include "planted.cuh"

__global__ void softplus(int n, const T* x, T* y) {
    const int i = thread_index();
    if (i >= covered(n, 256)) {
        return;
    }
    const float u = x[WAY == bug_swapped_index && i >= n - 2 ? 2 * n - 3 - i : i];
    float result = fmaxf(u, 0) + log1pf(exponential(-fabsf(u)));
    if (WAY == right_other_form) {
        result = u > 20 ? u : log1pf(expf(u));
    }
    if (WAY == right_double) {
        result = float(log1p(exp(double(u))));
    }
    if (WAY == bug_unstable_form) {
        // Adding the one first loses every digit of the results below 6e-8.
        result = logf(1 + expf(u));
    }
    if (WAY == bug_dropped_term && u > 2) {
        result = u;
    }
    if (WAY == bug_wrong_sign && u < -8) {
        result = -result;
    }
    y[i] = narrow(WAY == bug_small_values_flushed && u < -10 ? 0 : result);
}
