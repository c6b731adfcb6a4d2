#pragma once

// Python's rules for one pair of numbers. Where Python would raise, or an integer would outgrow 64 bits, these set
// `bad` and return anything: none of them traps, so they can be run on lanes that a condition has switched off.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>

namespace gputune::python {

template <class T>
struct Arithmetic;

template <>
struct Arithmetic<std::int64_t> {
    using T = std::int64_t;

    static T add(T a, T b, bool& bad) {
        bad |= __builtin_add_overflow(a, b, &a);
        return a;
    }

    static T subtract(T a, T b, bool& bad) {
        bad |= __builtin_sub_overflow(a, b, &a);
        return a;
    }

    static T multiply(T a, T b, bool& bad) {
        bad |= __builtin_mul_overflow(a, b, &a);
        return a;
    }

    static T floor_divide(T a, T b, bool& bad) {
        if (b == 0 || b == -1) {
            bad |= b == 0;
            return multiply(a, b, bad);
        }
        return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    }

    static T modulo(T a, T b, bool& bad) {
        if (b == 0 || b == -1) {
            bad |= b == 0;
            return 0;
        }
        const T rest = a % b;
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }

    static T power(T base, T exponent, bool& bad) {
        T result = 1;
        for (; exponent > 0; exponent /= 2) {
            result = exponent % 2 != 0 ? multiply(result, base, bad) : result;
            base = exponent > 1 ? multiply(base, base, bad) : base;
        }
        return result;
    }
};

template <>
struct Arithmetic<double> {
    static double add(double a, double b, bool& /*bad*/) { return a + b; }
    static double subtract(double a, double b, bool& /*bad*/) { return a - b; }
    static double multiply(double a, double b, bool& /*bad*/) { return a * b; }

    static double modulo(double a, double b, bool& bad) {
        bad |= b == 0;
        const double rest = std::fmod(a, b);
        if (rest == 0) {
            return std::copysign(0.0, b);
        }
        return (rest < 0) != (b < 0) ? rest + b : rest;
    }

    /// Not floor(a / b), whose rounding makes 1 // 0.1 ten where it is nine.
    static double floor_divide(double a, double b, bool& bad) {
        bad |= b == 0;
        const double rest = std::fmod(a, b);
        const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
        return quotient == 0 ? std::copysign(0.0, a / b) : std::nearbyint(quotient);
    }

    static double power(double base, double exponent, bool& bad) {
        const double result = exponent == 2 ? base * base : std::pow(base, exponent);
        bad |= !std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent);
        return result;
    }
};

template <class T>
double divide(T a, T b, bool& bad) {
    bad |= b == 0;
    return static_cast<double>(a) / static_cast<double>(b);
}

template <class T>
T min(T a, T b, bool& /*bad*/) {
    return b < a ? b : a;
}

template <class T>
T max(T a, T b, bool& /*bad*/) {
    return b > a ? b : a;
}

template <class T, class Order>
std::int64_t compare(T a, T b, bool& /*bad*/) {
    return Order{}(a, b) ? 1 : 0;
}

template <class Bits>
std::int64_t bitwise(std::int64_t a, std::int64_t b, bool& /*bad*/) {
    return Bits{}(a, b);
}

inline std::int64_t shift_right(std::int64_t a, std::int64_t places, bool& bad) {
    bad |= places < 0;
    return a >> std::clamp<std::int64_t>(places, 0, 63);
}

inline std::int64_t shift_left(std::int64_t a, std::int64_t places, bool& bad) {
    const std::int64_t result = places < 0 || places > 63 ? 0 : a << places;
    const bool lost_bits = shift_right(result, places, bad) != a;
    bad |= lost_bits;
    return result;
}

inline std::int64_t gcd(std::int64_t a, std::int64_t b, bool& bad) {
    const bool too_large = std::min(a, b) == std::numeric_limits<std::int64_t>::min();
    bad |= too_large;
    return too_large ? 0 : std::gcd(a, b);
}

/// Also sets `bad` if `x` has a fractional part.
inline std::int64_t whole(double x, bool& bad) {
    const std::int64_t result = x >= -0x1p63 && x < 0x1p63 ? static_cast<std::int64_t>(x) : 0;
    bad |= static_cast<double>(result) != x;
    return result;
}

} // namespace gputune::python
