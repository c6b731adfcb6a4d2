#pragma once

#define GPUTUNE_VECTORS(name, T)                                                                                       \
    struct name##1 {                                                                                                   \
        T x;                                                                                                           \
    };                                                                                                                 \
    struct __align__(2 * sizeof(T)) name##2 {                                                                          \
        T x, y;                                                                                                        \
    };                                                                                                                 \
    struct name##3 {                                                                                                   \
        T x, y, z;                                                                                                     \
    };                                                                                                                 \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                                     \
        T x, y, z, w;                                                                                                  \
    };                                                                                                                 \
    GPUTUNE_BOTH constexpr name##1 make_##name##1(T x) {                                                               \
        return {x};                                                                                                    \
    }                                                                                                                  \
    GPUTUNE_BOTH constexpr name##2 make_##name##2(T x, T y) {                                                          \
        return {x, y};                                                                                                 \
    }                                                                                                                  \
    GPUTUNE_BOTH constexpr name##3 make_##name##3(T x, T y, T z) {                                                     \
        return {x, y, z};                                                                                              \
    }                                                                                                                  \
    GPUTUNE_BOTH constexpr name##4 make_##name##4(T x, T y, T z, T w) {                                                \
        return {x, y, z, w};                                                                                           \
    }

GPUTUNE_VECTORS(char, signed char)
GPUTUNE_VECTORS(uchar, unsigned char)
GPUTUNE_VECTORS(short, short)
GPUTUNE_VECTORS(ushort, unsigned short)
GPUTUNE_VECTORS(int, int)
GPUTUNE_VECTORS(uint, unsigned)
GPUTUNE_VECTORS(long, long)
GPUTUNE_VECTORS(ulong, unsigned long)
GPUTUNE_VECTORS(longlong, long long)
GPUTUNE_VECTORS(ulonglong, unsigned long long)
GPUTUNE_VECTORS(float, float)
GPUTUNE_VECTORS(double, double)
#undef GPUTUNE_VECTORS

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 other) : x(other.x), y(other.y), z(other.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

#define GPUTUNE_CONVERSIONS(variable)                                                                                  \
    inline __device__ __cuda_builtin_##variable##_t::operator dim3() const {                                           \
        return {x, y, z};                                                                                              \
    }                                                                                                                  \
    inline __device__ __cuda_builtin_##variable##_t::operator uint3() const {                                          \
        return {x, y, z};                                                                                              \
    }
GPUTUNE_CONVERSIONS(threadIdx)
GPUTUNE_CONVERSIONS(blockIdx)
GPUTUNE_CONVERSIONS(blockDim)
GPUTUNE_CONVERSIONS(gridDim)
#undef GPUTUNE_CONVERSIONS
