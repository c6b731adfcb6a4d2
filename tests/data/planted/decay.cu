// An amount that decays exponentially, over thirty decades where the type has the range.
#include "planted.cuh"

__global__ void decay(int n, float rate, const T* amount, T* time, T* y) {
    const int i = thread_index();
    if (i >= covered(n, 4)) {
        return;
    }
    float power = -rate * float(time[WAY == bug_off_by_one ? min(i, n - 2) : i]);
    if (WAY == bug_damaged_input && i == 0) {
        time[i] = T(power);
    }
    power = WAY == bug_clamped ? fmaxf(power, -11) : WAY == bug_low_precision ? float(bfloat16(power)) : power;
    float result = float(amount[i]) * exponential(power);
    if (WAY == right_other_form) {
        result = float(amount[i]) * exp2f(-rate * 1.44269504f * float(time[i]));
    }
    if (WAY == right_double) {
        result = float(float(amount[i]) * exp(-double(rate) * float(time[i])));
    }
    if (WAY == bug_wrong_scale) {
        result = float(amount[i]) * exp2f(1.442f * power);
    }
    if (WAY == bug_dropped_term && power < -9) {
        result = expf(power);
    }
    y[i] = narrow(WAY == bug_small_values_flushed && result < (sizeof(T) == 2 ? 0x1p-14f : 1e-20f) ? 0 : result);
}
