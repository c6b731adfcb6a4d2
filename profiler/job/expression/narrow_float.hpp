#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace gputune {

constexpr int half_fraction = 10;
constexpr int bfloat16_fraction = 7;

/// Rounds to the nearest 16-bit float with this many fraction bits. Going by way of `float` would round twice.
template <int Fraction>
std::uint16_t narrow_float(double value) {
    constexpr int bias = (1 << (14 - Fraction)) - 1;
    constexpr std::uint64_t infinity = std::uint64_t{2 * bias + 1} << Fraction;
    constexpr std::uint64_t leading_one = std::uint64_t{1} << 52U;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto without_low = [significand = bits % leading_one + leading_one](int dropped) {
        const std::uint64_t just_under_half = (std::uint64_t{1} << (dropped - 1)) - 1;
        return (significand + just_under_half + (significand >> dropped & 1U)) >> dropped;
    };
    const int exponent = static_cast<int>(bits >> 52U & 0x7ffU) - 1023 + bias;
    // A subnormal drops more bits. A carry out of the fraction rightly raises the exponent.
    const std::uint64_t magnitude =
        exponent > 0 ? (static_cast<std::uint64_t>(exponent - 1) << Fraction) + without_low(52 - Fraction)
                     : without_low(std::min(63, 53 - Fraction - exponent));
    return static_cast<std::uint16_t>(bits >> 63U << 15U |
                                      (std::isnan(value) ? 0x7fffU : std::min(magnitude, infinity)));
}

} // namespace gputune
