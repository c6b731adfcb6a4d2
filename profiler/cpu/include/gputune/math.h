// Device overloads of <cmath>. Declared first, they stand beside the library's own if that is included later.
#pragma once

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VALF (__builtin_huge_valf())
#define HUGE_VAL (__builtin_huge_val())
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

namespace __gputune {
/// What a function of two different arithmetic types works in. As in CUDA, a float stays one beside an integer.
template <class A, class B>
using common_real =
    typename only_if<__is_arithmetic(A) && __is_arithmetic(B) && !(__is_same(A, B) && __is_floating_point(A)),
                     decltype(true ? +A() : +B())>::type;
template <class T>
struct real : same<double> {};
template <>
struct real<float> : same<float> {};
} // namespace __gputune

#define GPUTUNE_EXPORT(name)                                                                                           \
    namespace std {                                                                                                    \
    using ::name;                                                                                                      \
    using ::name##f;                                                                                                   \
    }
#define GPUTUNE_UNARY_AS(name, Single, Double, single, real)                                                           \
    GPUTUNE_DEVICE Single name##f(float x) {                                                                           \
        return single;                                                                                                 \
    }                                                                                                                  \
    GPUTUNE_DEVICE Single name(float x) {                                                                              \
        return single;                                                                                                 \
    }                                                                                                                  \
    GPUTUNE_DEVICE Double name(double x) {                                                                             \
        return real;                                                                                                   \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    GPUTUNE_DEVICE typename __gputune::only_if<__is_integral(T), Double>::type name(T x) {                             \
        return name(double(x));                                                                                        \
    }                                                                                                                  \
    GPUTUNE_EXPORT(name)
#define GPUTUNE_UNARY(name) GPUTUNE_UNARY_AS(name, float, double, __builtin_##name##f(x), __builtin_##name(x))
#define GPUTUNE_TO_INTEGER(name, T, rounding) GPUTUNE_UNARY_AS(name, T, T, (T)rounding(x), (T)rounding(x))
#define GPUTUNE_DERIVED(name, expression) GPUTUNE_UNARY_AS(name, float, double, expression, expression)
#define GPUTUNE_BINARY(name)                                                                                           \
    GPUTUNE_DEVICE float name##f(float x, float y) {                                                                   \
        return __builtin_##name##f(x, y);                                                                              \
    }                                                                                                                  \
    GPUTUNE_DEVICE float name(float x, float y) {                                                                      \
        return __builtin_##name##f(x, y);                                                                              \
    }                                                                                                                  \
    GPUTUNE_DEVICE double name(double x, double y) {                                                                   \
        return __builtin_##name(x, y);                                                                                 \
    }                                                                                                                  \
    template <class A, class B, class R = typename __gputune::real<__gputune::common_real<A, B>>::type>                \
    GPUTUNE_DEVICE R name(A x, B y) {                                                                                  \
        return name(R(x), R(y));                                                                                       \
    }                                                                                                                  \
    GPUTUNE_EXPORT(name)

// clang-format off
GPUTUNE_UNARY(acos) GPUTUNE_UNARY(acosh) GPUTUNE_UNARY(asin) GPUTUNE_UNARY(asinh) GPUTUNE_UNARY(atan)
GPUTUNE_UNARY(atanh) GPUTUNE_UNARY(cbrt) GPUTUNE_UNARY(ceil) GPUTUNE_UNARY(cos) GPUTUNE_UNARY(cosh)
GPUTUNE_UNARY(erf) GPUTUNE_UNARY(erfc) GPUTUNE_UNARY(exp) GPUTUNE_UNARY(exp10) GPUTUNE_UNARY(exp2)
GPUTUNE_UNARY(expm1) GPUTUNE_UNARY(fabs) GPUTUNE_UNARY(floor) GPUTUNE_UNARY(lgamma) GPUTUNE_UNARY(log)
GPUTUNE_UNARY(log10) GPUTUNE_UNARY(log1p) GPUTUNE_UNARY(log2) GPUTUNE_UNARY(logb) GPUTUNE_UNARY(nearbyint)
GPUTUNE_UNARY(rint) GPUTUNE_UNARY(round) GPUTUNE_UNARY(sin) GPUTUNE_UNARY(sinh) GPUTUNE_UNARY(sqrt)
GPUTUNE_UNARY(tan) GPUTUNE_UNARY(tanh) GPUTUNE_UNARY(tgamma) GPUTUNE_UNARY(trunc)
GPUTUNE_BINARY(atan2) GPUTUNE_BINARY(copysign) GPUTUNE_BINARY(fdim) GPUTUNE_BINARY(fmax) GPUTUNE_BINARY(fmin)
GPUTUNE_BINARY(fmod) GPUTUNE_BINARY(hypot) GPUTUNE_BINARY(nextafter) GPUTUNE_BINARY(pow) GPUTUNE_BINARY(remainder)
GPUTUNE_TO_INTEGER(lrint, long, rint) GPUTUNE_TO_INTEGER(llrint, long long, rint)
GPUTUNE_TO_INTEGER(lround, long, round) GPUTUNE_TO_INTEGER(llround, long long, round)
GPUTUNE_UNARY_AS(ilogb, int, int, __builtin_ilogbf(x), __builtin_ilogb(x))
    // clang-format on

    namespace __gputune {

    template <class T>
    __device__ T reciprocal_root(T x) {
#pragma clang fp reciprocal(on)
        return 1 / sqrt(x);
    }

    /// sin(pi x), after taking out whole half-turns exactly.
    template <class T>
    __device__ T sine_of_turns(T x) {
        const T whole = rint(x);
        const T value = sin((x - whole) * T(M_PI));
        return whole == 2 * floor(whole / 2) ? value : -value;
    }

    /// Halley's method on erfc, from a tail estimate, in the half of the domain where erfc is precise.
    GPUTUNE_DEVICE double inverse_erfc(double y) {
        const double tail = y < 1 ? y : 2 - y;
        double x = sqrt(fmax(-log(tail) - 0.5 * log(1 - M_PI * log(tail)), 0.0));
#pragma nounroll
        for (int step = 0; step < 5; ++step) {
            const double error = erfc(x) - tail;
            x += error / (M_2_SQRTPI * exp(-x * x) - x * error);
        }
        x = tail == 0 ? HUGE_VAL : x;
        return y < 1 ? x : -x;
    }

    GPUTUNE_DEVICE double inverse_erf(double y) {
        const double x = inverse_erfc(1 - y);
        // Near zero, 1 - y has lost y's low digits; one Newton step on erf itself brings them back.
        return fabs(y) < 0.5 ? x - (erf(x) - y) / (M_2_SQRTPI * exp(-x * x)) : x;
    }

} // namespace __gputune

GPUTUNE_DERIVED(rsqrt, __gputune::reciprocal_root(x))
GPUTUNE_DERIVED(rcbrt, 1 / cbrt(x))
GPUTUNE_DERIVED(sinpi, __gputune::sine_of_turns(x))
GPUTUNE_DERIVED(cospi, __gputune::sine_of_turns(decltype(x)(0.5) - fabs(x - 2 * rint(x / 2))))
GPUTUNE_DERIVED(normcdf, erfc(x* decltype(x)(-M_SQRT1_2)) / 2)
GPUTUNE_DERIVED(erfinv, __gputune::inverse_erf(x))
GPUTUNE_DERIVED(erfcinv, __gputune::inverse_erfc(x))
GPUTUNE_DERIVED(normcdfinv, -M_SQRT2* __gputune::inverse_erfc(2.0 * x))

#define GPUTUNE_FOR_TYPE(T, f)                                                                                         \
    GPUTUNE_DEVICE T fma##f(T x, T y, T z) {                                                                           \
        return __builtin_elementwise_fma(x, y, z);                                                                     \
    }                                                                                                                  \
    GPUTUNE_DEVICE T ldexp##f(T x, int exponent) {                                                                     \
        return __builtin_ldexp(x, exponent);                                                                           \
    }                                                                                                                  \
    GPUTUNE_DEVICE T scalbn##f(T x, int exponent) {                                                                    \
        return __builtin_ldexp(x, exponent);                                                                           \
    }                                                                                                                  \
    GPUTUNE_DEVICE T frexp##f(T x, int* exponent) {                                                                    \
        return __builtin_frexp(x, exponent);                                                                           \
    }                                                                                                                  \
    GPUTUNE_DEVICE T modf##f(T x, T* whole) {                                                                          \
        return *whole = trunc(x), copysign(__builtin_isinf(x) ? 0 : x - *whole, x);                                    \
    }                                                                                                                  \
    GPUTUNE_DEVICE T rhypot##f(T x, T y) {                                                                             \
        return 1 / hypot(x, y);                                                                                        \
    }                                                                                                                  \
    GPUTUNE_DEVICE T norm3d##f(T x, T y, T z) {                                                                        \
        return hypot(hypot(x, y), z);                                                                                  \
    }                                                                                                                  \
    GPUTUNE_DEVICE T rnorm3d##f(T x, T y, T z) {                                                                       \
        return 1 / norm3d##f(x, y, z);                                                                                 \
    }                                                                                                                  \
    GPUTUNE_DEVICE T norm4d##f(T x, T y, T z, T w) {                                                                   \
        return hypot(hypot(x, y), hypot(z, w));                                                                        \
    }                                                                                                                  \
    GPUTUNE_DEVICE void sincos##f(T x, T* sine, T* cosine) {                                                           \
        *sine = sin(x), *cosine = cos(x);                                                                              \
    }                                                                                                                  \
    GPUTUNE_DEVICE void sincospi##f(T x, T* sine, T* cosine) {                                                         \
        *sine = sinpi(x), *cosine = cospi(x);                                                                          \
    }
GPUTUNE_FOR_TYPE(float, f)
GPUTUNE_FOR_TYPE(float, )
GPUTUNE_FOR_TYPE(double, )
// clang-format off
GPUTUNE_EXPORT(fma) GPUTUNE_EXPORT(ldexp) GPUTUNE_EXPORT(scalbn) GPUTUNE_EXPORT(frexp) GPUTUNE_EXPORT(modf)
// clang-format on

#define GPUTUNE_TEST(name)                                                                                             \
    GPUTUNE_DEVICE bool name(float x) {                                                                                \
        return __builtin_##name(x);                                                                                    \
    }                                                                                                                  \
    GPUTUNE_DEVICE bool name(double x) {                                                                               \
        return __builtin_##name(x);                                                                                    \
    }                                                                                                                  \
    namespace std {                                                                                                    \
    using ::name;                                                                                                      \
    }
    // clang-format off
GPUTUNE_TEST(isnan) GPUTUNE_TEST(isinf) GPUTUNE_TEST(isfinite) GPUTUNE_TEST(signbit)
    // clang-format on

    GPUTUNE_DEVICE float nanf(const char*) {
    return NAN;
}
GPUTUNE_DEVICE double nan(const char*) {
    return NAN;
}
GPUTUNE_DEVICE float fdividef(float x, float y) {
    return x / y;
}
GPUTUNE_DEVICE int abs(int x) {
    return x < 0 ? 0U - x : x;
}
GPUTUNE_DEVICE long abs(long x) {
    return x < 0 ? 0UL - x : x;
}
GPUTUNE_DEVICE long long abs(long long x) {
    return x < 0 ? 0ULL - x : x;
}
GPUTUNE_DEVICE float abs(float x) {
    return fabs(x);
}
GPUTUNE_DEVICE double abs(double x) {
    return fabs(x);
}
GPUTUNE_DEVICE long labs(long x) {
    return abs(x);
}
GPUTUNE_DEVICE long long llabs(long long x) {
    return abs(x);
}
namespace std {
using ::abs;
}

#define GPUTUNE_EXTREMES(R, A, B)                                                                                      \
    GPUTUNE_BOTH constexpr R min(A x, B y) {                                                                           \
        return (R)x < (R)y ? x : y;                                                                                    \
    }                                                                                                                  \
    GPUTUNE_BOTH constexpr R max(A x, B y) {                                                                           \
        return (R)x > (R)y ? x : y;                                                                                    \
    }
#define GPUTUNE_INTEGER_EXTREMES(T)                                                                                    \
    GPUTUNE_EXTREMES(T, T, T)                                                                                          \
    GPUTUNE_EXTREMES(unsigned T, unsigned T, unsigned T)                                                               \
    GPUTUNE_EXTREMES(unsigned T, T, unsigned T)                                                                        \
    GPUTUNE_EXTREMES(unsigned T, unsigned T, T)
#define GPUTUNE_REAL_EXTREMES(R, A, B, f)                                                                              \
    GPUTUNE_BOTH R min(A x, B y) {                                                                                     \
        return __builtin_fmin##f(x, y);                                                                                \
    }                                                                                                                  \
    GPUTUNE_BOTH R max(A x, B y) {                                                                                     \
        return __builtin_fmax##f(x, y);                                                                                \
    }
GPUTUNE_INTEGER_EXTREMES(int)
GPUTUNE_INTEGER_EXTREMES(long)
GPUTUNE_INTEGER_EXTREMES(long long)
GPUTUNE_REAL_EXTREMES(float, float, float, f)
GPUTUNE_REAL_EXTREMES(double, double, double, )
GPUTUNE_REAL_EXTREMES(double, float, double, )
GPUTUNE_REAL_EXTREMES(double, double, float, )
GPUTUNE_BOTH unsigned umin(unsigned x, unsigned y) {
    return min(x, y);
}
GPUTUNE_BOTH unsigned umax(unsigned x, unsigned y) {
    return max(x, y);
}
GPUTUNE_BOTH long long llmin(long long x, long long y) {
    return min(x, y);
}
GPUTUNE_BOTH long long llmax(long long x, long long y) {
    return max(x, y);
}
GPUTUNE_BOTH unsigned long long ullmin(unsigned long long x, unsigned long long y) {
    return min(x, y);
}
GPUTUNE_BOTH unsigned long long ullmax(unsigned long long x, unsigned long long y) {
    return max(x, y);
}

// The fast forms are the precise ones here.
#define GPUTUNE_FAST(name)                                                                                             \
    GPUTUNE_DEVICE float __##name##f(float x) {                                                                        \
        return name(x);                                                                                                \
    }
// clang-format off
GPUTUNE_FAST(sin) GPUTUNE_FAST(cos) GPUTUNE_FAST(tan) GPUTUNE_FAST(tanh) GPUTUNE_FAST(exp) GPUTUNE_FAST(exp10)
GPUTUNE_FAST(log) GPUTUNE_FAST(log2) GPUTUNE_FAST(log10)
    // clang-format on
    GPUTUNE_DEVICE float __powf(float x, float y) {
    return pow(x, y);
}
GPUTUNE_DEVICE float __fdividef(float x, float y) {
    return x / y;
}
GPUTUNE_DEVICE float __saturatef(float x) {
    return x > 0 ? x < 1 ? x : 1 : 0;
}
GPUTUNE_DEVICE void __sincosf(float x, float* sine, float* cosine) {
    sincos(x, sine, cosine);
}

// These promise one rounding each, so they must not fuse with their neighbours.
#define GPUTUNE_ROUNDED(name, T, expression, ...)                                                                      \
    GPUTUNE_DEVICE T name##_rn(__VA_ARGS__) {                                                                          \
        _Pragma("clang fp contract(off)") return expression;                                                           \
    }
#define GPUTUNE_ROUNDED_SET(letter, T)                                                                                 \
    GPUTUNE_ROUNDED(__##letter##add, T, x + y, T x, T y)                                                               \
    GPUTUNE_ROUNDED(__##letter##sub, T, x - y, T x, T y)                                                               \
    GPUTUNE_ROUNDED(__##letter##mul, T, x* y, T x, T y)                                                                \
    GPUTUNE_ROUNDED(__##letter##div, T, x / y, T x, T y)                                                               \
    GPUTUNE_ROUNDED(__##letter##rcp, T, 1 / x, T x)                                                                    \
    GPUTUNE_ROUNDED(__##letter##sqrt, T, sqrt(x), T x)
GPUTUNE_ROUNDED_SET(f, float)
GPUTUNE_ROUNDED_SET(d, double)
GPUTUNE_ROUNDED(__frsqrt, float, rsqrt(x), float x)
GPUTUNE_ROUNDED(__fmaf, float, fma(x, y, z), float x, float y, float z)
GPUTUNE_ROUNDED(__fma, double, fma(x, y, z), double x, double y, double z)
