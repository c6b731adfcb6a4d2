// Integer, conversion and memory intrinsics.
#pragma once

GPUTUNE_DEVICE int __popc(unsigned x) {
    return __builtin_popcount(x);
}
GPUTUNE_DEVICE int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}
GPUTUNE_DEVICE int __clz(int x) {
    return __builtin_clzg(unsigned(x), 32);
}
GPUTUNE_DEVICE int __clzll(long long x) {
    return __builtin_clzg(static_cast<unsigned long long>(x), 64);
}
GPUTUNE_DEVICE int __ffs(int x) {
    return __builtin_ffs(x);
}
GPUTUNE_DEVICE int __ffsll(long long x) {
    return __builtin_ffsll(x);
}
GPUTUNE_DEVICE unsigned __brev(unsigned x) {
    return __builtin_bitreverse32(x);
}
GPUTUNE_DEVICE unsigned long long __brevll(unsigned long long x) {
    return __builtin_bitreverse64(x);
}
GPUTUNE_DEVICE int __mul24(int x, int y) {
    return unsigned(x << 8 >> 8) * unsigned(y << 8 >> 8);
}
GPUTUNE_DEVICE unsigned __umul24(unsigned x, unsigned y) {
    return (x & 0xffffff) * (y & 0xffffff);
}
GPUTUNE_DEVICE int __mulhi(int x, int y) {
    return int64_t(x) * y >> 32;
}
GPUTUNE_DEVICE unsigned __umulhi(unsigned x, unsigned y) {
    return uint64_t(x) * y >> 32;
}
GPUTUNE_DEVICE long long __mul64hi(long long x, long long y) {
    return __int128(x) * y >> 64;
}
GPUTUNE_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return __uint128_t(x) * y >> 64;
}
GPUTUNE_DEVICE int __hadd(int x, int y) {
    return (x & y) + ((x ^ y) >> 1);
}
GPUTUNE_DEVICE int __rhadd(int x, int y) {
    return (x | y) - ((x ^ y) >> 1);
}
GPUTUNE_DEVICE unsigned __uhadd(unsigned x, unsigned y) {
    return (x & y) + ((x ^ y) >> 1);
}
GPUTUNE_DEVICE unsigned __urhadd(unsigned x, unsigned y) {
    return (x | y) - ((x ^ y) >> 1);
}
GPUTUNE_DEVICE unsigned __sad(int x, int y, unsigned sum) {
    return sum + (x > y ? unsigned(x) - y : unsigned(y) - x);
}
GPUTUNE_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) {
    return sum + (x > y ? x - y : y - x);
}

namespace __gputune {
GPUTUNE_DEVICE uint64_t joined(unsigned low, unsigned high) {
    return uint64_t(high) << 32 | low;
}

/// Applies `operation` to each pair of the words' bytes or half-words, as T.
template <class T, class Operation>
__device__ unsigned each_part(unsigned x, unsigned y, Operation operation) {
    unsigned result = 0;
#pragma unroll
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(T)) {
        result |= (unsigned(operation(T(x >> shift), T(y >> shift))) & ((1U << 8 * sizeof(T)) - 1)) << shift;
    }
    return result;
}

/// CUDA's conversions saturate, and turn NaN into zero, or into the top bit where a double or 64 bits are involved.
template <class To, class From>
__device__ To saturate(From x) {
    constexpr To top = To(1) << (8 * sizeof(To) - 1);
    constexpr To least = To(-1) < 0 ? top : 0;
    constexpr To not_a_number = sizeof(To) == 8 || sizeof(From) == 8 ? top : 0;
    return x != x ? not_a_number : x <= From(least) ? least : x >= From(~least) ? ~least : To(x);
}
} // namespace __gputune

GPUTUNE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __gputune::joined(low, high) << (by & 31) >> 32;
}
GPUTUNE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __gputune::joined(low, high) >> (by & 31);
}
GPUTUNE_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return by < 32 ? __funnelshift_l(low, high, by) : low;
}
GPUTUNE_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return by < 32 ? __funnelshift_r(low, high, by) : high;
}

GPUTUNE_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    const auto byte = [=](int index) {
        return (__gputune::joined(low, high) >> (selectors >> 4 * index & 7) * 8 & 0xff) << 8 * index;
    };
    return byte(0) | byte(1) | byte(2) | byte(3);
}

GPUTUNE_DEVICE unsigned __fns(unsigned bits, unsigned base, int offset) {
    int left = offset < 0 ? -offset : offset;
    for (unsigned place = base; place < 32 && left != 0; place += offset < 0 ? -1 : 1) {
        if ((bits >> place & 1) != 0 && --left == 0) {
            return place;
        }
    }
    return offset == 0 && (bits >> base & 1) != 0 ? base : ~0U;
}

#define GPUTUNE_DOT(T, Packed)                                                                                         \
    GPUTUNE_DEVICE T __dp4a(Packed x, Packed y, T sum) {                                                               \
        return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;                                                    \
    }                                                                                                                  \
    GPUTUNE_DEVICE T __dp4a(T x, T y, T sum) {                                                                         \
        return __dp4a(__builtin_bit_cast(Packed, x), __builtin_bit_cast(Packed, y), sum);                              \
    }
GPUTUNE_DOT(int, char4)
GPUTUNE_DOT(unsigned, uchar4)

#define GPUTUNE_PARTS(name, Byte, Short, expression)                                                                   \
    template <class T = Byte>                                                                                          \
    GPUTUNE_DEVICE unsigned __v##name##4(unsigned x, unsigned y) {                                                     \
        return __gputune::each_part<T>(x, y, [](int a, int b) { return expression; });                                 \
    }                                                                                                                  \
    template <class T = Short>                                                                                         \
    GPUTUNE_DEVICE unsigned __v##name##2(unsigned x, unsigned y) {                                                     \
        return __v##name##4 < T > (x, y);                                                                              \
    }
#define GPUTUNE_SIGNED_PARTS(name, expression)                                                                         \
    GPUTUNE_PARTS(name##s, int8_t, int16_t, expression)                                                                \
    GPUTUNE_PARTS(name##u, uint8_t, uint16_t, expression)
GPUTUNE_PARTS(add, uint8_t, uint16_t, a + b)
GPUTUNE_PARTS(sub, uint8_t, uint16_t, a - b)
GPUTUNE_PARTS(addus, uint8_t, uint16_t, a + b > T(-1) ? -1 : a + b)
GPUTUNE_PARTS(subus, uint8_t, uint16_t, a > b ? a - b : 0)
GPUTUNE_PARTS(avgu, uint8_t, uint16_t, (a + b + 1) >> 1)
GPUTUNE_PARTS(cmpeq, uint8_t, uint16_t, -(a == b))
GPUTUNE_PARTS(cmpne, uint8_t, uint16_t, -(a != b))
GPUTUNE_SIGNED_PARTS(cmplt, -(a < b))
GPUTUNE_SIGNED_PARTS(cmpgt, -(a > b))
GPUTUNE_SIGNED_PARTS(min, a < b ? a : b)
GPUTUNE_SIGNED_PARTS(max, a > b ? a : b)
GPUTUNE_SIGNED_PARTS(absdiff, a > b ? a - b : b - a)

#define GPUTUNE_BITS(name, To, From)                                                                                   \
    GPUTUNE_DEVICE To name(From x) {                                                                                   \
        return __builtin_bit_cast(To, x);                                                                              \
    }
GPUTUNE_BITS(__float_as_int, int, float)
GPUTUNE_BITS(__float_as_uint, unsigned, float)
GPUTUNE_BITS(__int_as_float, float, int)
GPUTUNE_BITS(__uint_as_float, float, unsigned)
GPUTUNE_BITS(__double_as_longlong, long long, double)
GPUTUNE_BITS(__longlong_as_double, double, long long)
GPUTUNE_DEVICE int __double2hiint(double x) {
    return __double_as_longlong(x) >> 32;
}
GPUTUNE_DEVICE int __double2loint(double x) {
    return __double_as_longlong(x);
}
GPUTUNE_DEVICE double __hiloint2double(int high, int low) {
    return __longlong_as_double(__gputune::joined(low, high));
}
GPUTUNE_DEVICE float __double2float_rn(double x) {
    return x;
}

// Templates, so that the bodies cost nothing to parse until they are used.
#define GPUTUNE_ROUND_TO(name, To, From, rounding)                                                                     \
    template <class T = To>                                                                                            \
    GPUTUNE_DEVICE T name(From x) {                                                                                    \
        return __gputune::saturate<T>(__builtin_elementwise_##rounding(x));                                            \
    }
#define GPUTUNE_CONVERT(Real, name, Integer)                                                                           \
    GPUTUNE_ROUND_TO(__##Real##2##name##_rn, Integer, Real, rint)                                                      \
    GPUTUNE_ROUND_TO(__##Real##2##name##_rz, Integer, Real, trunc)                                                     \
    GPUTUNE_ROUND_TO(__##Real##2##name##_ru, Integer, Real, ceil)                                                      \
    GPUTUNE_ROUND_TO(__##Real##2##name##_rd, Integer, Real, floor)                                                     \
    GPUTUNE_DEVICE Real __##name##2##Real##_rn(Integer x) {                                                            \
        return x;                                                                                                      \
    }
GPUTUNE_CONVERT(float, int, int)
GPUTUNE_CONVERT(float, uint, unsigned)
GPUTUNE_CONVERT(float, ll, long long)
GPUTUNE_CONVERT(float, ull, unsigned long long)
GPUTUNE_CONVERT(double, int, int)
GPUTUNE_CONVERT(double, uint, unsigned)
GPUTUNE_CONVERT(double, ll, long long)
GPUTUNE_CONVERT(double, ull, unsigned long long)

#define GPUTUNE_LOAD(name)                                                                                             \
    template <class T>                                                                                                 \
    GPUTUNE_DEVICE T name(const T* address) {                                                                          \
        return *address;                                                                                               \
    }
#define GPUTUNE_STORE(name)                                                                                            \
    template <class T>                                                                                                 \
    GPUTUNE_DEVICE void name(T* address, typename __gputune::same<T>::type value) {                                    \
        *address = value;                                                                                              \
    }
// clang-format off
GPUTUNE_LOAD(__ldg) GPUTUNE_LOAD(__ldca) GPUTUNE_LOAD(__ldcg) GPUTUNE_LOAD(__ldcs) GPUTUNE_LOAD(__ldlu) GPUTUNE_LOAD(__ldcv)
GPUTUNE_STORE(__stwb) GPUTUNE_STORE(__stcg) GPUTUNE_STORE(__stcs) GPUTUNE_STORE(__stwt)
    // clang-format on

    GPUTUNE_DEVICE long long clock64() {
    return __builtin_readcyclecounter();
}
GPUTUNE_DEVICE clock_t clock() {
    return clock64();
}
GPUTUNE_DEVICE void __nanosleep(unsigned) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
[[noreturn]] GPUTUNE_DEVICE void __trap() {
    __builtin_trap();
}

#define GPUTUNE_UNSUPPORTED(name, what)                                                                                \
    template <class T = float, class... Arguments>                                                                     \
    GPUTUNE_DEVICE T name(Arguments...) {                                                                              \
        return __gputune_refuse(what " (" #name ")"), T();                                                             \
    }
// clang-format off
GPUTUNE_UNSUPPORTED(tex1Dfetch, "textures") GPUTUNE_UNSUPPORTED(tex1D, "textures") GPUTUNE_UNSUPPORTED(tex2D, "textures")
GPUTUNE_UNSUPPORTED(tex3D, "textures") GPUTUNE_UNSUPPORTED(tex2DLayered, "textures") GPUTUNE_UNSUPPORTED(tex2DLod, "textures")
GPUTUNE_UNSUPPORTED(texCubemap, "textures") GPUTUNE_UNSUPPORTED(surf2Dread, "surfaces") GPUTUNE_UNSUPPORTED(surf2Dwrite, "surfaces")
GPUTUNE_UNSUPPORTED(surf3Dread, "surfaces") GPUTUNE_UNSUPPORTED(surf3Dwrite, "surfaces")
    // clang-format on
    template <class = void>
    GPUTUNE_DEVICE size_t __cvta_generic_to_shared(const void*) {
    return __gputune_refuse("inline PTX, which __cvta_generic_to_shared makes addresses for"), 0;
}
