#pragma once

// The per-element comparison rule, shared by the host and the GPU. Each device supplies only the loop and reduction.

#include "profiler/device/element_error.hpp"

namespace gputune {

/// All pointers are device pointers.
struct Comparison {
    enum class Kind : std::uint8_t {
        bytes,   ///< `count` bytes of `actual` equal those of `expected`, or `poison` where that is null.
        values,  ///< `count` elements match within the allowance. A NaN matches a NaN.
        summary, ///< Compares nothing: adds up the finite elements of `expected`, and counts the others as mismatches.
    };

    Kind kind = Kind::bytes;
    Scalar type = Scalar::uint8; ///< The type of `actual` and `fill`.
    Scalar expected_type = Scalar::uint8;
    /// The byte that `actual` was filled with before the launch.
    std::uint8_t poison = 0;
    std::size_t count = 0;
    /// For Kind::values, null stands for a zero in each element that should be written.
    const std::byte* actual = nullptr;
    const std::byte* expected = nullptr;
    /// Null, or the reference's output under the other poison. An element that holds `reference_poison` in `expected`
    /// and `other_poison` here was not written: it must still hold `poison`, and is left out of a summary.
    const std::byte* expected_again = nullptr;
    const std::byte* fill = nullptr;         ///< What `actual` held before the launch, or null.
    const std::uint16_t* measured = nullptr; ///< Each element's measured allowance, packed; or null.
    Allowance allowance;
};

/// Both are NaN, or nearly the largest negative number, in every floating type; neither is a likely integer.
constexpr std::uint8_t reference_poison = 0xff;
constexpr std::uint8_t other_poison = 0xfb;

struct Totals {
    std::uint64_t summed = 0;
    std::uint64_t changed = 0; ///< How many of those differ from their fill, or from zero without one.
    std::uint64_t nans = 0;
    std::uint64_t integer_sum = 0;
    double sum = 0;
    double sum_of_squares = 0;
};

struct Difference {
    std::uint64_t mismatches = 0;            ///< For Kind::bytes, only zero or not has meaning.
    std::uint64_t first = ~std::uint64_t{0}; ///< The index of the first mismatch.
    Totals totals;                           ///< For Kind::summary.
    ErrorTally<double> errors;               ///< For Kind::values. Covers the elements expected to be finite.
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

/// Integers are compared as such, since a double cannot hold every one.
GPUTUNE_ANYWHERE inline bool is_exact(const Comparison& comparison) {
    return !is_floating(comparison.type) && !is_floating(comparison.expected_type) &&
           comparison.allowance.absolute == 0 && comparison.allowance.relative == 0;
}

template <class Result>
GPUTUNE_ANYWHERE Result load_or(const std::byte* data, Scalar type, std::size_t index, Result absent) {
    return data != nullptr ? load_scalar<Result>(data, type, index) : absent;
}

/// Whether a float holds every value of both types.
GPUTUNE_ANYWHERE inline bool fits_float(Scalar one, Scalar other) {
    return is_floating(one) && is_floating(other) && one != Scalar::float64 && other != Scalar::float64;
}

template <class Real>
GPUTUNE_ANYWHERE bool numbers_match(const Comparison& comparison, std::size_t index, ErrorTally<double>& errors) {
    const Real actual = load_or(comparison.actual, comparison.type, index, Real{0});
    const Real expected = load_scalar<Real>(comparison.expected, comparison.expected_type, index);
    if (actual == expected || !std::isfinite(expected)) {
        return actual == expected || (std::isnan(actual) && std::isnan(expected));
    }
    const ErrorTally<Real> error = judge_error(
        comparison.allowance, actual, expected, load_or(comparison.fill, comparison.type, index, Real(INFINITY)),
        comparison.measured != nullptr ? unpack_magnitude<Real>(comparison.measured[index]) : 0);
    errors.add(error);
    return error.sums[tally::outside] == 0;
}

GPUTUNE_ANYWHERE inline bool values_match(const Comparison& comparison, std::size_t index, ErrorTally<double>& errors) {
    if (left_unwritten(comparison, index)) {
        return comparison.actual == nullptr || holds_byte(comparison.actual, comparison.type, index, comparison.poison);
    }
    if (is_exact(comparison)) {
        return load_or(comparison.actual, comparison.type, index, std::int64_t{0}) ==
               load_scalar<std::int64_t>(comparison.expected, comparison.expected_type, index);
    }
    return fits_float(comparison.type, comparison.expected_type) ? numbers_match<float>(comparison, index, errors)
                                                                 : numbers_match<double>(comparison, index, errors);
}

/// False if the element is not finite.
GPUTUNE_ANYWHERE inline bool add_to_totals(const Comparison& comparison, std::size_t index, Totals& totals) {
    const auto value = load_scalar<double>(comparison.expected, comparison.expected_type, index);
    if (!std::isfinite(value)) {
        totals.nans += std::isnan(value) ? 1 : 0;
        return false;
    }
    totals.summed += 1;
    totals.changed += value != load_or(comparison.fill, comparison.type, index, 0.0) ? 1 : 0;
    totals.sum += value;
    totals.sum_of_squares += value * value;
    if (!is_floating(comparison.expected_type)) {
        totals.integer_sum +=
            static_cast<std::uint64_t>(load_scalar<std::int64_t>(comparison.expected, comparison.expected_type, index));
    }
    return true;
}

/// Adds one element's share to `difference`.
GPUTUNE_ANYWHERE inline void compare_element(const Comparison& comparison, std::size_t index, Difference& difference) {
    bool matches = true;
    if (comparison.kind == Comparison::Kind::bytes) {
        const std::byte wanted =
            comparison.expected != nullptr ? comparison.expected[index] : std::byte{comparison.poison};
        matches = comparison.actual[index] == wanted;
    } else if (comparison.kind == Comparison::Kind::values) {
        matches = values_match(comparison, index, difference.errors);
    } else if (!left_unwritten(comparison, index)) {
        matches = add_to_totals(comparison, index, difference.totals);
    }
    if (!matches) {
        difference.mismatches += 1;
        difference.first = index < difference.first ? index : difference.first;
    }
}

GPUTUNE_ANYWHERE inline void merge_into(Difference& total, const Difference& part) {
    total.mismatches += part.mismatches;
    total.first = part.first < total.first ? part.first : total.first;
    total.totals.summed += part.totals.summed;
    total.totals.changed += part.totals.changed;
    total.totals.nans += part.totals.nans;
    total.totals.integer_sum += part.totals.integer_sum;
    total.totals.sum += part.totals.sum;
    total.totals.sum_of_squares += part.totals.sum_of_squares;
    total.errors.add(part.errors);
}

/// Compares elements [begin, end), using host pointers.
Difference compare_on_host(const Comparison& comparison, std::size_t begin, std::size_t end);

} // namespace gputune
