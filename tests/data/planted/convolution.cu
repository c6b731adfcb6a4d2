// A filter of 63 taps that fade towards its ends, over a signal that is padded with zeros.
#include "planted.cuh"

constexpr int radius = 31;

__global__ void convolution(int n, const float* taps, const T* x, T* y) {
    const int i = thread_index();
    if (i >= n) {
        return;
    }
    const int end = WAY == bug_off_by_one ? 2 * radius : covered(2 * radius + 1, 4);
    y[i] = narrow(sum_of(0, end, 1, [&](int k) {
        const int from = i + k - radius;
        float tap = taps[WAY == bug_swapped_index ? 2 * radius - k : k];
        tap = WAY == bug_low_precision ? in_half(tap) : WAY == bug_small_values_flushed && fabsf(tap) < 0.01f ? 0 : tap;
        // The halo of each block's tile is one element short.
        if (WAY == bug_dropped_term && threadIdx.x == 0 && k == 0) {
            return 0.0f;
        }
        if (WAY == bug_clamped) {
            return tap * float(x[min(max(from, 0), n - 1)]);
        }
        return from >= 0 && from < n ? times(tap, x[from]) : 0;
    }));
}
