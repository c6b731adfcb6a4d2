// CUDA's keywords, and the few operations that gputune's compiler knows by name. All else is built from these.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 8
#define __GPUTUNE_CPU__ 1

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __grid_constant__
#define __maxnreg__(count)

#define GPUTUNE_DEVICE static inline __device__
#define GPUTUNE_BOTH static inline __host__ __device__

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef long intptr_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef unsigned long uintptr_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long clock_t;
namespace std {
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
} // namespace std

#define NULL __null
#define CHAR_BIT __CHAR_BIT__
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (__INT_MAX__ * 2U + 1U)

#include <__clang_cuda_builtin_vars.h>

extern "C" {
/// The thread's place in its block.
__device__ __attribute__((const)) unsigned __gputune_thread();
/// `value` as lane `source` has it; zero if that lane is not active.
__device__ unsigned __gputune_shuffle(unsigned members, unsigned value, unsigned source);
/// The active lanes for which `vote` holds, whether members or not.
__device__ unsigned __gputune_ballot(unsigned members, bool vote);
/// A kernel that can reach this does not compile, and `what` says why.
__device__ void __gputune_refuse(const char* what);
[[noreturn]] __device__ void __gputune_assert(const char* condition, const char* file, unsigned line,
                                              const char* function);

__device__ int printf(const char* format, ...);
__device__ void* malloc(size_t bytes);
__device__ void free(void* memory);
}

[[noreturn]] GPUTUNE_DEVICE void __assert_fail(const char* condition, const char* file, unsigned line,
                                               const char* function) {
    __gputune_assert(condition, file, line, function);
}
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif

GPUTUNE_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
    return __builtin_memcpy(to, from, bytes);
}
GPUTUNE_DEVICE void* memset(void* to, int value, size_t bytes) {
    return __builtin_memset(to, value, bytes);
}

namespace __gputune {
/// Keeps a parameter from taking part in deduction.
template <class T>
struct same {
    typedef T type;
};
template <bool Condition, class T>
struct only_if {};
template <class T>
struct only_if<true, T> : same<T> {};
} // namespace __gputune
