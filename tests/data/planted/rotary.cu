// Rotary position embedding, in place. The slowest pairs turn by very little.
#include "planted.cuh"

constexpr int pairs = 32;

__global__ void rotary(int positions, T* x) {
    const int position = thread_index() / pairs, pair = threadIdx.x % pairs;
    if (position >= covered(positions, 4) || (WAY == bug_skipped_update && pair >= 3 * pairs / 4)) {
        return;
    }
    const float base = WAY == bug_wrong_scale ? 10240 : 10000, power = -float(pair) / pairs;
    float frequency = WAY == right_other_form ? exp2f(power * log2f(base)) : powf(base, power);
    frequency = WAY == bug_low_precision ? float(bfloat16(frequency)) : frequency;
    const float angle = (position + (WAY == bug_off_by_one)) * frequency;
    float sine = sinf(angle), cosine = cosf(angle);
    if (WAY == right_fast_math) {
        // The fast functions are accurate only between -pi and pi, so whole turns come off first, in two parts.
        const float turns = rintf(angle * 0.15915494f);
        const float rest = fmaf(turns, 1.7484555e-7f, fmaf(turns, -6.2831855f, angle));
        sine = fast::sin(rest);
        cosine = fast::cos(rest);
    }
    sine = WAY == bug_wrong_sign ? -sine : WAY == bug_small_values_flushed && angle < 0.02f ? 0 : sine;
    x += position * 2 * pairs;
    T& first = x[WAY == bug_swapped_index ? 2 * pair : pair];
    T& second = x[WAY == bug_swapped_index ? 2 * pair + 1 : pair + pairs];
    const float a = first, b = second;
    if (WAY == right_half2) {
        first = T(lane_fma(a, cosine, -b * in_type(sine)));
        second = T(lane_fma(b, cosine, a * in_type(sine)));
    } else {
        first = narrow(times(a, cosine) - times(b, sine));
        second = narrow(times(b, cosine) + times(WAY == bug_stale_value ? float(first) : a, sine));
    }
}

__global__ void rotary_reference(int positions, T* x) {
    const int position = thread_index() / pairs, pair = threadIdx.x % pairs;
    if (position < positions) {
        x += position * 2 * pairs + pair;
        const double angle = position * pow(10000.0, -double(pair) / pairs), a = float(x[0]), b = float(x[pairs]);
        x[0] = T(a * cos(angle) - b * sin(angle));
        x[pairs] = T(b * cos(angle) + a * sin(angle));
    }
}
