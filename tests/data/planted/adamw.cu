// A step of AdamW on float weights and moments, with gradients of type T whose sizes span three decades.
#include "planted.cuh"

constexpr float beta1 = 0.9f, beta2 = 0.999f, epsilon = 1e-8f;

__global__ void adamw(int n, int step, float rate, float decay, const T* g, float* m, float* v, float* w) {
    const int i = thread_index();
    if (i >= covered(n, 4)) {
        return;
    }
    const float gradient = g[i], old_first = m[i];
    float first = times(beta1, old_first) + times(1 - beta1, gradient);
    float second = times(beta2, v[i]) + times(1 - beta2, gradient * gradient);
    if (WAY == right_other_form) {
        first = old_first + (1 - beta1) * (gradient - old_first);
        second = v[i] + (1 - beta2) * (gradient * gradient - v[i]);
    }
    m[i] = WAY == bug_low_precision ? float(bfloat16(first)) : first;
    if (WAY != bug_skipped_update) {
        v[i] = WAY == bug_small_values_flushed && second < 1e-8f ? 0 : second;
    }
    first = WAY == bug_stale_value ? old_first : first;

    step += WAY == bug_off_by_one;
    const float bias1 = 1 - powf(beta1, step), bias2 = WAY == bug_wrong_scale ? 1 : 1 - powf(beta2, step);
    float change = quotient(quotient(first, bias1), sqrtf(quotient(second, bias2)) + epsilon);
    if (WAY == right_other_form) {
        change = sqrtf(bias2) / bias1 * first / (sqrtf(second) + epsilon * sqrtf(bias2));
    }
    if (WAY == bug_wrong_formula) {
        change = first / bias1 / sqrtf(second / bias2 + epsilon);
    }
    decay *= WAY == bug_dropped_term ? 0 : WAY == bug_wrong_sign ? -1 : 1;
    w[i] = WAY == right_other_form ? w[i] * (1 - rate * decay) - rate * change
                                   : w[i] - times(rate, change + times(decay, w[i]));
}

__global__ void adamw_reference(int n, int step, float rate, float decay, const T* g, float* m, float* v, float* w) {
    const int i = thread_index();
    if (i < n) {
        const double gradient = float(g[i]), b1 = beta1, b2 = beta2;
        const double first = b1 * m[i] + (1 - b1) * gradient, second = b2 * v[i] + (1 - b2) * gradient * gradient;
        const double change =
            first / (1 - pow(b1, double(step))) / (sqrt(second / (1 - pow(b2, double(step)))) + epsilon);
        m[i] = float(first);
        v[i] = float(second);
        w[i] = float(w[i] - rate * (change + double(decay) * w[i]));
    }
}
