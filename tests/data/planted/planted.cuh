// What the kernels of tests/bench/planted_bugs.py share. T is the type of the elements, and WAY is the variant.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using bfloat16 = __nv_bfloat16;

// A bug is named for its kind. A further word tells two of one kind apart, as `one` does for a bug that touches a
// single element or term.
enum Way {
    plain,
    right_atomics,
    right_by_sign,
    right_contiguous,
    right_differences,
    right_double,
    right_fast_math,
    right_fma,
    right_half2,
    right_half2_unfused,
    right_in_pairs,
    right_kahan,
    right_narrow_weights,
    right_one_pass,
    right_online,
    right_other_form,
    right_reversed,
    right_serial,
    right_split,
    right_three_products,
    right_ties_to_even,
    right_two_passes,
    right_unfused,
    bug_clamped,
    bug_damaged_input,
    bug_double_count,
    bug_dropped_term,
    bug_dropped_term_one,
    bug_lost_tail,
    bug_low_precision,
    bug_low_precision_sum,
    bug_off_by_one,
    bug_skipped_update,
    bug_skipped_update_all,
    bug_skipped_update_one,
    bug_small_values_flushed,
    bug_stale_value,
    bug_swapped_index,
    bug_ulp_bias,
    bug_ulp_bias_truncated,
    bug_ulp_bias_two,
    bug_unstable_form,
    bug_wrong_formula,
    bug_wrong_scale,
    bug_wrong_sign,
};

__device__ inline int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/// How many of `count` items a loop handles that takes `width` at a time.
__device__ inline int covered(int count, int width) {
    return WAY == bug_lost_tail ? count / width * width : count;
}

__device__ inline float in_type(float value) {
    return float(T(value));
}

__device__ inline float in_half(float value) {
    return float(half(value));
}

/// Keeps the ten bits of the fraction that a tensor core reads, rounded to the nearest.
__device__ inline float in_tf32(float value) {
    return __uint_as_float((__float_as_uint(value) + 0x1000u) & 0xffffe000u);
}

/// Rounds a result for storing. The biases are meant for the 16-bit types alone: in a float they would be rounding.
__device__ inline T narrow(float value) {
    T rounded = T(value);
    if (sizeof(T) == 2) {
        unsigned short bits;
        memcpy(&bits, &rounded, 2);
        const int magnitude = bits & 0x7fff;
        if (WAY == bug_ulp_bias && magnitude != 0) {
            bits += 1;
        }
        // This one leans upwards whatever the sign, and spares a quarter of the values.
        if (WAY == bug_ulp_bias_two && magnitude > 2 && magnitude % 4 != 0) {
            bits += value > 0 ? 2 : -2;
        }
        if (WAY == bug_ulp_bias_truncated && fabsf(float(rounded)) > fabsf(value)) {
            bits -= 1;
        }
        memcpy(&rounded, &bits, 2);
    }
    return rounded;
}

/// Compilers fuse a product with the addition after it, unless it is written as `right_unfused` has it.
__device__ inline float times(float a, float b) {
    return WAY == right_unfused ? __fmul_rn(a, b) : a * b;
}

/// Rounds as each lane of __hfma2 does: the operands are of the elements' type, and so is the result.
__device__ inline float lane_fma(float a, float b, float c) {
    return in_type(fmaf(in_type(a), in_type(b), in_type(c)));
}

// The CPU device's fast functions are the precise ones. There, these add an error within the bound that NVIDIA
// documents, which depends on the argument alone, as it does on a GPU.
namespace fast {
#ifdef __GPUTUNE_CPU__
/// -1, 0 or 1.
__device__ inline int wobble(float value) {
    return int((__float_as_uint(value) * 2654435761u >> 16) % 3) - 1;
}
/// Powers of two stay exact, as exp(0) does on a GPU.
__device__ inline float within_an_ulp(float value) {
    const bool moves = fabsf(value) > 1e-37f && (__float_as_uint(value) & 0x7fffffu) != 0;
    return moves ? __int_as_float(__float_as_int(value) + wobble(value)) : value;
}
/// The rounding of the product is what makes the error of __expf grow with its argument.
__device__ inline float exp(float x) {
    return within_an_ulp(exp2f(x * 1.44269504f));
}
__device__ inline float log(float x) {
    return (x >= 0.5f && x <= 2 ? log2f(x) + 0x1p-23f * wobble(x) : within_an_ulp(log2f(x))) * 0.69314718f;
}
__device__ inline float divide(float a, float b) {
    return a * (1 / b);
}
__device__ inline float rsqrt(float x) {
    return within_an_ulp(float(1 / sqrt(double(x))));
}
__device__ inline float sin(float x) {
    return sinf(x) + 0x1p-22f * wobble(x);
}
__device__ inline float cos(float x) {
    return cosf(x) + 0x1p-22f * wobble(-x);
}
#else
__device__ inline float exp(float x) {
    return __expf(x);
}
__device__ inline float log(float x) {
    return __logf(x);
}
__device__ inline float divide(float a, float b) {
    return __fdividef(a, b);
}
__device__ inline float rsqrt(float x) {
    return rsqrtf(x);
}
__device__ inline float sin(float x) {
    return __sinf(x);
}
__device__ inline float cos(float x) {
    return __cosf(x);
}
#endif
} // namespace fast

__device__ inline float exponential(float x) {
    return WAY == right_fast_math ? fast::exp(x) : expf(x);
}

__device__ inline float quotient(float a, float b) {
    return WAY == right_fast_math ? fast::divide(a, b) : a / b;
}

__device__ inline float inverse_root(float x) {
    return WAY == right_fast_math ? fast::rsqrt(x) : 1 / sqrtf(x);
}

/// The sum of term(k) for k from `first` to before `end`, in the order and the precision that the variant names.
template <class Term>
__device__ float sum_of(int first, int end, int step, Term term) {
    const int count = end > first ? (end - first + step - 1) / step : 0;
    if (WAY == right_split) {
        float sums[4] = {};
        for (int k = 0; k < count; k += 4) {
            for (int part = 0; part < 4; ++part) {
                if (k + part < count) {
                    sums[part] += term(first + (k + part) * step);
                }
            }
        }
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    if (WAY == right_double) {
        double sum = 0;
        for (int k = 0; k < count; ++k) {
            sum += term(first + k * step);
        }
        return float(sum);
    }
    float sum = 0, lost = 0;
    for (int k = 0; k < count; ++k) {
        const float value = term(first + (WAY == right_reversed ? count - 1 - k : k) * step);
        if (WAY == right_kahan) {
            const float corrected = value - lost, next = sum + corrected;
            lost = (next - sum) - corrected;
            sum = next;
        } else if (WAY == bug_low_precision_sum) {
            sum = sizeof(T) == 2 ? in_type(sum + value) : in_half(sum + value);
        } else {
            sum += value;
        }
    }
    return sum;
}

__device__ inline float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0u, value, distance);
    }
    return value;
}

__device__ inline float warp_max(float value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value = fmaxf(value, __shfl_xor_sync(~0u, value, distance));
    }
    return value;
}

/// Every thread of the block must call this, and each gets the sum.
__device__ inline float block_sum(float value) {
    __shared__ float of_warps[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) {
        of_warps[threadIdx.x / 32] = value;
    }
    __syncthreads();
    value = warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0.0f);
    __syncthreads();
    return value;
}

/// The benchmark reads a buffer's fill through this.
template <class Element>
__global__ void copy_of(int n, const Element* from, Element* to) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        to[i] = from[i];
    }
}
