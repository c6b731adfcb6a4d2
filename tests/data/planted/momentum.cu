// Gradient descent with Nesterov's momentum. The weights are floats, and the gradients and velocities are of type T.
#include "planted.cuh"

__global__ void momentum(int n, float rate, float keep, T* g, T* velocity, float* w) {
    const int i = thread_index();
    if (i >= covered(n, 128) || (WAY == bug_off_by_one && i == n - 1)) {
        return;
    }
    const float gradient = g[i], before = velocity[i];
    const float after = times(keep, before) + (WAY == bug_wrong_scale ? 1 - keep : 1) * gradient;
    float step = gradient + times(keep, WAY == bug_stale_value ? before : after);
    if (WAY == right_other_form) {
        step = (1 + keep) * gradient + keep * keep * before;
    }
    if (WAY == bug_dropped_term) {
        step = after;
    }
    velocity[i] = narrow(after);
    if (WAY == right_double) {
        w[i] = float(w[i] - double(rate) * (gradient + double(keep) * (double(keep) * before + gradient)));
    } else if (WAY != bug_skipped_update || blockIdx.x % 4 != 3) {
        w[i] -= times(rate, step);
    }
    if (WAY == bug_damaged_input) {
        g[i] = T(0.0f);
    }
}
