#pragma once

// The rule for one element is written here once, for the host and the GPU. Each device only loops and adds up.

#include "profiler/base/scalar.hpp"

#include <cmath>

namespace gputune {

/// All pointers are the device's.
struct Comparison {
    enum class Kind : std::uint8_t {
        bytes,   ///< `count` bytes of `actual` equal those of `expected`, or `poison` where that is null.
        values,  ///< `count` elements match within the tolerances.
        summary, ///< Compares nothing: adds up the finite elements of `actual`, and counts the others as mismatches.
    };

    Kind kind = Kind::bytes;
    Scalar type = Scalar::uint8;
    Scalar expected_type = Scalar::uint8;
    /// The byte that `actual` was filled with before the launch.
    std::uint8_t poison = 0;
    /// Whether a NaN passes where one is expected.
    bool allow_nan = false;
    std::size_t count = 0;
    const std::byte* actual = nullptr;
    const std::byte* expected = nullptr;
    /// Null, or the reference's output under the other poison. An element that holds `reference_poison` in `expected`
    /// and `other_poison` here was not written: it must still hold `poison`, and is left out of a summary.
    const std::byte* expected_again = nullptr;
    double relative = 0;
    double absolute = 0;
};

/// Both are NaN, or nearly the largest negative number, in every floating type; neither is a likely integer.
constexpr std::uint8_t reference_poison = 0xff;
constexpr std::uint8_t other_poison = 0xfb;

struct Difference {
    std::uint64_t mismatches = 0;            ///< For Kind::bytes, only zero or not has meaning.
    std::uint64_t first = ~std::uint64_t{0}; ///< The index of the first mismatch.
    /// The rest are for Kind::summary.
    std::uint64_t summed = 0;
    std::uint64_t integer_sum = 0;
    double sum = 0;
    double sum_of_squares = 0;
};

GPUTUNE_ANYWHERE inline bool holds_byte(const std::byte* data, Scalar type, std::size_t index, std::uint8_t value) {
    const std::size_t size = size_of(type);
    for (std::size_t offset = index * size; offset < (index + 1) * size; ++offset) {
        if (data[offset] != std::byte{value}) {
            return false;
        }
    }
    return true;
}

GPUTUNE_ANYWHERE inline bool left_unwritten(const Comparison& comparison, std::size_t index) {
    return comparison.expected_again != nullptr &&
           holds_byte(comparison.expected, comparison.expected_type, index, reference_poison) &&
           holds_byte(comparison.expected_again, comparison.expected_type, index, other_poison);
}

GPUTUNE_ANYWHERE inline bool values_match(const Comparison& comparison, std::size_t index) {
    if (left_unwritten(comparison, index)) {
        return holds_byte(comparison.actual, comparison.type, index, comparison.poison);
    }
    if (!is_floating(comparison.type) && !is_floating(comparison.expected_type) && comparison.absolute == 0 &&
        comparison.relative == 0) {
        return load_scalar<std::int64_t>(comparison.actual, comparison.type, index) ==
               load_scalar<std::int64_t>(comparison.expected, comparison.expected_type, index);
    }
    const auto actual = load_scalar<double>(comparison.actual, comparison.type, index);
    const auto expected = load_scalar<double>(comparison.expected, comparison.expected_type, index);
    if (std::isfinite(expected)) {
        return std::fabs(actual - expected) <= comparison.absolute + comparison.relative * std::fabs(expected);
    }
    return actual == expected || (comparison.allow_nan && std::isnan(actual) && std::isnan(expected));
}

/// Adds one element's share to `difference`.
GPUTUNE_ANYWHERE inline void compare_element(const Comparison& comparison, std::size_t index, Difference& difference) {
    bool matches = true;
    if (comparison.kind == Comparison::Kind::bytes) {
        const std::byte wanted =
            comparison.expected != nullptr ? comparison.expected[index] : std::byte{comparison.poison};
        matches = comparison.actual[index] == wanted;
    } else if (comparison.kind == Comparison::Kind::values) {
        matches = values_match(comparison, index);
    } else if (!left_unwritten(comparison, index)) {
        const auto value = load_scalar<double>(comparison.actual, comparison.type, index);
        matches = std::isfinite(value);
        if (matches) {
            difference.summed += 1;
            difference.sum += value;
            difference.sum_of_squares += value * value;
        }
        if (!is_floating(comparison.type)) {
            difference.integer_sum +=
                static_cast<std::uint64_t>(load_scalar<std::int64_t>(comparison.actual, comparison.type, index));
        }
    }
    if (!matches) {
        difference.mismatches += 1;
        difference.first = index < difference.first ? index : difference.first;
    }
}

GPUTUNE_ANYWHERE inline void merge_into(Difference& total, const Difference& part) {
    total.mismatches += part.mismatches;
    total.first = part.first < total.first ? part.first : total.first;
    total.summed += part.summed;
    total.integer_sum += part.integer_sum;
    total.sum += part.sum;
    total.sum_of_squares += part.sum_of_squares;
}

/// Elements [begin, end) of a comparison whose pointers are the host's.
Difference compare_on_host(const Comparison& comparison, std::size_t begin, std::size_t end);

} // namespace gputune
