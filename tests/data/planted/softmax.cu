// Softmax over rows of wide logits, so that the probabilities span many decades. A warp takes each row.
#include "planted.cuh"

__global__ void softmax(int columns, T* x, T* y) {
    const int lane = threadIdx.x;
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;
    float top = -1e30f, sum = 0;
    for (int k = lane; k < columns; k += 32) {
        const float next = fmaxf(top, x[k]);
        sum = sum * (WAY == bug_stale_value ? 1 : expf(top - next)) + expf(float(x[k]) - next);
        top = next;
    }
    const float own_top = top;
    top = warp_max(top);
    const auto weight = [&](int k) {
        const float shifted = float(x[k]) - top;
        if (WAY == bug_small_values_flushed && shifted < -12) {
            return 0.0f;
        }
        if (WAY == bug_wrong_scale) {
            return exp2f(shifted * 1.44f);
        }
        return exponential(WAY == bug_clamped         ? fmaxf(shifted, -10)
                           : WAY == bug_low_precision ? in_half(shifted)
                                                      : shifted);
    };
    const bool online = WAY == right_online || WAY == bug_stale_value;
    sum = warp_sum(online ? sum * expf(own_top - top)
                          : sum_of(lane, WAY == bug_dropped_term ? columns - 1 : covered(columns, 32), 32, weight));
    for (int k = lane; k < columns; k += 32) {
        const float share = weight(WAY == bug_off_by_one ? min(k, columns - 2) : k);
        y[k] = narrow(WAY == right_other_form ? expf(float(x[k]) - (top + logf(sum))) : quotient(share, sum));
        if (WAY == bug_damaged_input) {
            x[k] = T(share);
        }
    }
}

__global__ void softmax_reference(int columns, const T* x, T* y) {
    x += blockIdx.x * columns;
    double sum = 0;
    for (int k = 0; k < columns; ++k) {
        sum += exp(double(float(x[k])));
    }
    for (int k = 0; k < columns; ++k) {
        y[blockIdx.x * columns + k] = T(exp(double(float(x[k]))) / sum);
    }
}
