// A step of gradient descent with weight decay, in place. The step is small beside the weights.
#include "planted.cuh"

__global__ void sgd(int n, float rate, float decay, T* g, T* w) {
    const int i = thread_index();
    if (i >= covered(n, 4) || (WAY == bug_skipped_update && i % 4 != 0) || WAY == bug_skipped_update_all ||
        (WAY == bug_skipped_update_one && i == 0)) {
        return;
    }
    const float weight = w[i];
    float gradient = g[WAY == bug_swapped_index ? min(i ^ 1, n - 1) : i];
    if (WAY == bug_small_values_flushed && fabsf(gradient) < 0.2f) {
        gradient = 0;
    }
    if (WAY == bug_damaged_input) {
        g[i] = T(gradient + decay * weight);
    }
    rate *= WAY == bug_wrong_scale ? 0.5f : WAY == bug_wrong_sign ? -1.0f : 1.0f;
    decay = WAY == bug_dropped_term ? 0 : decay;
    if (WAY == right_other_form) {
        w[i] = T(weight * (1 - rate * decay) - rate * gradient);
    } else if (WAY == right_half2) {
        w[i] = T(lane_fma(-rate, lane_fma(decay, weight, gradient), weight));
    } else {
        w[i] = T(weight - times(rate, gradient + times(decay, weight)));
    }
}
