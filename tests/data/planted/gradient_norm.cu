// Takes the loss scale off gradients, and leaves their norm in a variable for a later kernel. Every bug is in the norm.
#include "planted.cuh"

__device__ float norm_of_gradients;

// The job passes no `copy`. The benchmark passes one to see the variable, since only buffers can be saved.
__global__ void gradient_norm(int n, float unscale, const T* scaled, float* gradients, float* copy) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        gradients[i] = float(scaled[i]) * unscale;
    }
    const bool late = WAY == right_other_form || WAY == bug_wrong_scale;
    const auto term = [&](int i) {
        const float value = late ? float(scaled[i]) : float(scaled[i]) * unscale;
        // The squares are below the smallest normal half.
        return WAY == bug_low_precision ? in_half(value * value) : times(value, value);
    };
    const int end = WAY == bug_off_by_one ? n - 1 : covered(n, blockDim.x);
    float sum = WAY == right_serial ? sum_of(0, end, 1, term) : sum_of(threadIdx.x, end, blockDim.x, term);
    if (WAY != right_serial) {
        sum = WAY == bug_dropped_term ? warp_sum(sum) : block_sum(sum);
    }
    if (threadIdx.x == 0 && WAY != bug_skipped_update) {
        const float root = WAY == right_fast_math     ? sum * fast::rsqrt(sum)
                           : WAY == bug_wrong_formula ? sum
                                                      : sqrtf(sum);
        norm_of_gradients = WAY == right_other_form ? root * unscale : root;
    }
    if (threadIdx.x == 0 && copy != nullptr) {
        *copy = norm_of_gradients;
    }
}
