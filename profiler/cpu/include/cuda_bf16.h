#pragma once

#include <cuda_fp16.h>

#define __CUDA_BF16_TYPES_EXIST__

namespace __gputune {
struct bfloat16_format {
    typedef float arithmetic;
    static __host__ __device__ arithmetic decode(unsigned short __bits) {
        return __builtin_bit_cast(float, unsigned(__bits) << 16);
    }
    /// To nearest, ties to even.
    static __host__ __device__ unsigned short encode(float __value) {
        const unsigned __bits = __builtin_bit_cast(unsigned, __value);
        return __value != __value ? 0x7fff : (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
    }
};
} // namespace __gputune

#define GPUTUNE_FORMAT __gputune::bfloat16_format
#define GPUTUNE_ONE __nv_bfloat16
#define GPUTUNE_TWO __nv_bfloat162
#define GPUTUNE_RAW __nv_bfloat16_raw
#define GPUTUNE_NAME(before, after) before##bfloat16##after
#include <gputune/short_float.h>

GPUTUNE_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 __a) {
    return {__a, __a};
}

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
