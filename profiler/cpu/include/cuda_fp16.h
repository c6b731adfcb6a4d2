#pragma once

#define __CUDA_FP16_TYPES_EXIST__

namespace __gputune {
struct half_format {
    typedef _Float16 arithmetic;
    static __host__ __device__ arithmetic decode(unsigned short __bits) { return __builtin_bit_cast(_Float16, __bits); }
    template <class _T>
    static __host__ __device__ unsigned short encode(_T __value) {
        return __builtin_bit_cast(unsigned short, _Float16(__value));
    }
};
} // namespace __gputune

#define GPUTUNE_FORMAT __gputune::half_format
#define GPUTUNE_ONE __half
#define GPUTUNE_TWO __half2
#define GPUTUNE_RAW __half_raw
#define GPUTUNE_NAME(before, after) before##half##after
#include <gputune/short_float.h>

GPUTUNE_BOTH __half2 __half2half2(__half __a) {
    return {__a, __a};
}

typedef __half half;
typedef __half2 half2;
typedef __half __nv_half;
typedef __half2 __nv_half2;

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
