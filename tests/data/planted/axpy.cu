// y = a * x + y.
#include "planted.cuh"

__global__ void axpy(int n, float a, T* x, T* y) {
    const int i = thread_index();
    if (i >= covered(n, 8) || (WAY == bug_off_by_one && i == n - 1) || (WAY == bug_skipped_update && i % 4 == 3)) {
        return;
    }
    const float from = x[WAY == bug_swapped_index ? min(i ^ 1, n - 1) : i];
    // A float kernel that takes its factor through a half is wrong in the fourth digit.
    a = WAY == bug_low_precision ? in_half(a) : WAY == bug_wrong_sign && i % 2 == 1 ? -a : a;
    if (WAY == right_half2) {
        y[i] = T(lane_fma(a, from, y[i]));
    } else if (WAY == right_half2_unfused) {
        y[i] = T(in_type(in_type(a) * from) + float(y[i]));
    } else {
        y[i] = narrow(times(a, from) + float(y[i]));
    }
    if (WAY == bug_damaged_input) {
        // Scaling in place and back again restores all but the last bit of some elements.
        x[i] = T(in_type(from * a) / a);
    }
}
