// All that half and bfloat16 have in common, included once for each. The user's macros are in force by now, hence the
// reserved names. GPUTUNE_NAME(__float2, _rn) is __float2half_rn or __float2bfloat16_rn.

struct __align__(2) GPUTUNE_RAW {
    unsigned short x;
};

struct __align__(2) GPUTUNE_ONE {
    GPUTUNE_ONE() = default;
    constexpr GPUTUNE_ONE(GPUTUNE_RAW __raw) : __bits(__raw.x) {}
    template <class _T, class = typename __gputune::only_if<__is_arithmetic(_T), void>::type>
    __host__ __device__ GPUTUNE_ONE(_T __number) : __bits(GPUTUNE_FORMAT::encode(__number)) {}

    template <class _T, class = typename __gputune::only_if<__is_arithmetic(_T), void>::type>
    __host__ __device__ explicit operator _T() const {
        return _T(__value());
    }
    __host__ __device__ operator float() const { return __value(); }
    __host__ __device__ operator GPUTUNE_RAW() const { return {__bits}; }
    __host__ __device__ void operator=(const GPUTUNE_ONE& __other) volatile { __bits = __other.__bits; }
    __host__ __device__ operator float() const volatile { return GPUTUNE_FORMAT::decode(__bits); }
    GPUTUNE_ONE(const GPUTUNE_ONE&) = default;
    GPUTUNE_ONE& operator=(const GPUTUNE_ONE&) = default;

    __host__ __device__ GPUTUNE_FORMAT::arithmetic __value() const { return GPUTUNE_FORMAT::decode(__bits); }
    unsigned short __bits;
};

struct __align__(4) GPUTUNE_TWO {
    GPUTUNE_TWO() = default;
    constexpr GPUTUNE_TWO(GPUTUNE_ONE __low, GPUTUNE_ONE __high) : x(__low), y(__high) {}
    GPUTUNE_ONE x, y;
};

#define GPUTUNE_BINARY_PAIR(one, two, expression)                                                                      \
    GPUTUNE_BOTH GPUTUNE_ONE one(GPUTUNE_ONE __first, GPUTUNE_ONE __second) {                                          \
        const auto __a = __first.__value(), __b = __second.__value();                                                  \
        return expression;                                                                                             \
    }                                                                                                                  \
    GPUTUNE_BOTH GPUTUNE_TWO two(GPUTUNE_TWO __a, GPUTUNE_TWO __b) {                                                   \
        return {one(__a.x, __b.x), one(__a.y, __b.y)};                                                                 \
    }
#define GPUTUNE_UNARY_PAIR(one, two, expression)                                                                       \
    GPUTUNE_DEVICE GPUTUNE_ONE one(GPUTUNE_ONE __first) {                                                              \
        const float __a = __first;                                                                                     \
        return expression;                                                                                             \
    }                                                                                                                  \
    GPUTUNE_DEVICE GPUTUNE_TWO two(GPUTUNE_TWO __a) {                                                                  \
        return {one(__a.x), one(__a.y)};                                                                               \
    }
#define GPUTUNE_ARITHMETIC(name, symbol)                                                                               \
    GPUTUNE_BINARY_PAIR(__h##name, __h##name##2, __a symbol __b)                                                       \
    GPUTUNE_BINARY_PAIR(__h##name##_rn, __h##name##2_rn, __a symbol __b)                                               \
    GPUTUNE_BINARY_PAIR(operator symbol, operator symbol, __a symbol __b)                                              \
    GPUTUNE_BOTH GPUTUNE_ONE& operator symbol##=(GPUTUNE_ONE & __a, GPUTUNE_ONE __b) {                                 \
        return __a = __a symbol __b;                                                                                   \
    }                                                                                                                  \
    GPUTUNE_BOTH GPUTUNE_TWO& operator symbol##=(GPUTUNE_TWO & __a, GPUTUNE_TWO __b) {                                 \
        return __a = __a symbol __b;                                                                                   \
    }
#define GPUTUNE_COMPARISON(name, symbol, test)                                                                         \
    GPUTUNE_BOTH bool operator symbol(GPUTUNE_ONE __a, GPUTUNE_ONE __b) {                                              \
        return __a.__value() symbol __b.__value();                                                                     \
    }                                                                                                                  \
    GPUTUNE_BOTH bool __h##name(GPUTUNE_ONE __a, GPUTUNE_ONE __b) {                                                    \
        return test;                                                                                                   \
    }                                                                                                                  \
    GPUTUNE_BOTH GPUTUNE_TWO __h##name##2(GPUTUNE_TWO __a, GPUTUNE_TWO __b) {                                          \
        return {__h##name(__a.x, __b.x), __h##name(__a.y, __b.y)};                                                     \
    }                                                                                                                  \
    GPUTUNE_BOTH bool __hb##name##2(GPUTUNE_TWO __a, GPUTUNE_TWO __b) {                                                \
        return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y);                                                     \
    }
#define GPUTUNE_FUNCTION(name) GPUTUNE_UNARY_PAIR(h##name, h2##name, name(__a))

// clang-format off
GPUTUNE_ARITHMETIC(add, +) GPUTUNE_ARITHMETIC(sub, -) GPUTUNE_ARITHMETIC(mul, *) GPUTUNE_ARITHMETIC(div, /)
GPUTUNE_COMPARISON(lt, <, __a < __b) GPUTUNE_COMPARISON(le, <=, __a <= __b) GPUTUNE_COMPARISON(eq, ==, __a == __b)
GPUTUNE_COMPARISON(gt, >, __a > __b) GPUTUNE_COMPARISON(ge, >=, __a >= __b) GPUTUNE_COMPARISON(ne, !=, __a < __b || __a > __b)
GPUTUNE_FUNCTION(sqrt) GPUTUNE_FUNCTION(rsqrt) GPUTUNE_FUNCTION(exp) GPUTUNE_FUNCTION(exp2) GPUTUNE_FUNCTION(exp10)
GPUTUNE_FUNCTION(log) GPUTUNE_FUNCTION(log2) GPUTUNE_FUNCTION(log10) GPUTUNE_FUNCTION(sin) GPUTUNE_FUNCTION(cos)
GPUTUNE_FUNCTION(tanh) GPUTUNE_FUNCTION(floor) GPUTUNE_FUNCTION(ceil) GPUTUNE_FUNCTION(trunc) GPUTUNE_FUNCTION(rint)
    // clang-format on
    GPUTUNE_UNARY_PAIR(hrcp, h2rcp, 1 / __a) GPUTUNE_UNARY_PAIR(__habs, __habs2, fabs(__a))
        GPUTUNE_UNARY_PAIR(__hneg, __hneg2, -__a) GPUTUNE_BINARY_PAIR(__hmin, __hmin2, __builtin_fminf(__a, __b))
            GPUTUNE_BINARY_PAIR(__hmax, __hmax2, __builtin_fmaxf(__a, __b)) GPUTUNE_DEVICE GPUTUNE_ONE
            operator-(GPUTUNE_ONE __a) {
    return __hneg(__a);
}
GPUTUNE_DEVICE GPUTUNE_TWO operator-(GPUTUNE_TWO __a) {
    return __hneg2(__a);
}
GPUTUNE_BOTH GPUTUNE_TWO __h2div(GPUTUNE_TWO __a, GPUTUNE_TWO __b) {
    return __a / __b;
}
GPUTUNE_BOTH bool __hisnan(GPUTUNE_ONE __a) {
    return __a != __a;
}
GPUTUNE_BOTH int __hisinf(GPUTUNE_ONE __a) {
    return __builtin_isinf_sign(float(__a));
}

GPUTUNE_BOTH GPUTUNE_ONE __hfma(GPUTUNE_ONE __a, GPUTUNE_ONE __b, GPUTUNE_ONE __c) {
    return __builtin_elementwise_fma(__a.__value(), __b.__value(), __c.__value());
}
GPUTUNE_BOTH GPUTUNE_TWO __hfma2(GPUTUNE_TWO __a, GPUTUNE_TWO __b, GPUTUNE_TWO __c) {
    return {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)};
}

#define GPUTUNE_CAST(To, name, From, expression)                                                                       \
    GPUTUNE_BOTH To name(From __a) {                                                                                   \
        return expression;                                                                                             \
    }
#define GPUTUNE_TWO_OF(name, From, low, high)                                                                          \
    GPUTUNE_BOTH GPUTUNE_TWO name(From __a, From __b) {                                                                \
        return {low, high};                                                                                            \
    }
GPUTUNE_CAST(float, GPUTUNE_NAME(__, 2float), GPUTUNE_ONE, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__float2, ), float, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__float2, _rn), float, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__double2, ), double, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__int2, _rn), int, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__uint2, _rn), unsigned, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__short2, _rn), short, __a)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__ushort_as_, ), unsigned short, GPUTUNE_RAW{__a})
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__short_as_, ), short, GPUTUNE_RAW{ushort(__a)})
GPUTUNE_CAST(unsigned short, GPUTUNE_NAME(__, _as_ushort), GPUTUNE_ONE, __a.__bits)
GPUTUNE_CAST(short, GPUTUNE_NAME(__, _as_short), GPUTUNE_ONE, __a.__bits)
GPUTUNE_CAST(float2, GPUTUNE_NAME(__, 22float2), GPUTUNE_TWO, make_float2(__a.x, __a.y))
GPUTUNE_CAST(GPUTUNE_TWO, GPUTUNE_NAME(__float2, 2_rn), float, GPUTUNE_TWO(__a, __a))
GPUTUNE_CAST(GPUTUNE_TWO, GPUTUNE_NAME(__float22, 2_rn), float2, GPUTUNE_TWO(__a.x, __a.y))
GPUTUNE_CAST(GPUTUNE_TWO, GPUTUNE_NAME(__low2, 2), GPUTUNE_TWO, GPUTUNE_TWO(__a.x, __a.x))
GPUTUNE_CAST(GPUTUNE_TWO, GPUTUNE_NAME(__high2, 2), GPUTUNE_TWO, GPUTUNE_TWO(__a.y, __a.y))
GPUTUNE_CAST(GPUTUNE_TWO, __lowhigh2highlow, GPUTUNE_TWO, GPUTUNE_TWO(__a.y, __a.x))
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__low2, ), GPUTUNE_TWO, __a.x)
GPUTUNE_CAST(GPUTUNE_ONE, GPUTUNE_NAME(__high2, ), GPUTUNE_TWO, __a.y)
GPUTUNE_CAST(float, __low2float, GPUTUNE_TWO, __a.x)
GPUTUNE_CAST(float, __high2float, GPUTUNE_TWO, __a.y)
GPUTUNE_TWO_OF(GPUTUNE_NAME(make_, 2), GPUTUNE_ONE, __a, __b)
GPUTUNE_TWO_OF(GPUTUNE_NAME(__halves2, 2), GPUTUNE_ONE, __a, __b)
GPUTUNE_TWO_OF(GPUTUNE_NAME(__floats2, 2_rn), float, __a, __b)
GPUTUNE_TWO_OF(GPUTUNE_NAME(__lows2, 2), GPUTUNE_TWO, __a.x, __b.x)
GPUTUNE_TWO_OF(GPUTUNE_NAME(__highs2, 2), GPUTUNE_TWO, __a.y, __b.y)
GPUTUNE_DEVICE int GPUTUNE_NAME(__, 2int_rn)(GPUTUNE_ONE __a) {
    return __float2int_rn(__a);
}
GPUTUNE_DEVICE int GPUTUNE_NAME(__, 2int_rz)(GPUTUNE_ONE __a) {
    return __float2int_rz(__a);
}
GPUTUNE_DEVICE int GPUTUNE_NAME(__, 2int_rd)(GPUTUNE_ONE __a) {
    return __float2int_rd(__a);
}
GPUTUNE_DEVICE int GPUTUNE_NAME(__, 2int_ru)(GPUTUNE_ONE __a) {
    return __float2int_ru(__a);
}

GPUTUNE_DEVICE GPUTUNE_ONE atomicAdd(GPUTUNE_ONE* __address, GPUTUNE_ONE __amount) {
    const auto __add = [=](unsigned short __old) { return (GPUTUNE_ONE(GPUTUNE_RAW{__old}) + __amount).__bits; };
    return GPUTUNE_RAW{__gputune::__update(&__address->__bits, __add)};
}
GPUTUNE_DEVICE GPUTUNE_TWO atomicAdd(GPUTUNE_TWO* __address, GPUTUNE_TWO __amount) {
    return {atomicAdd(&__address->x, __amount.x), atomicAdd(&__address->y, __amount.y)};
}

#undef GPUTUNE_FORMAT
#undef GPUTUNE_ONE
#undef GPUTUNE_TWO
#undef GPUTUNE_RAW
#undef GPUTUNE_NAME
