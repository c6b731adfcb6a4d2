#include "profiler/device/comparison.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace gputune {
namespace {

// Nearly every chunk matches, so each first gets a test that vectorises, and only a failure is looked at closely.
constexpr std::size_t chunk_elements = 512;
using Chunk = std::array<double, chunk_elements>;
/// Partial sums. A compiler may not reorder one sum, and so cannot vectorise it.
using Totals = std::array<double, 8>;

template <Scalar Type>
void widen_as(const std::byte* data, std::size_t begin, Chunk& chunk) {
    for (std::size_t index = 0; index < chunk_elements; ++index) {
        chunk[index] = load_scalar<double>(data, Type, begin + index);
    }
}

Chunk widen(const std::byte* data, Scalar type, std::size_t begin) {
    static constexpr auto by_type = []<std::size_t... Types>(std::index_sequence<Types...>) {
        return std::array{&widen_as<static_cast<Scalar>(Types)>...};
    }(std::make_index_sequence<static_cast<std::size_t>(Scalar::float64) + 1>());
    Chunk chunk; // NOLINT(cppcoreguidelines-pro-type-member-init): all of it is written next
    by_type.at(static_cast<std::size_t>(type))(data, begin, chunk);
    return chunk;
}

template <class Term>
double add_up(const Term& term) {
    Totals totals{};
    for (std::size_t first = 0; first < chunk_elements; first += totals.size()) {
        for (std::size_t lane = 0; lane < totals.size(); ++lane) {
            totals[lane] += term(first + lane);
        }
    }
    return std::accumulate(totals.begin(), totals.end(), 0.0);
}

bool same_chunk(const std::byte* one, const std::byte* other, Scalar type, std::size_t begin) {
    return std::memcmp(one + begin * size_of(type), other + begin * size_of(type), chunk_elements * size_of(type)) == 0;
}

bool fits_double(Scalar type) {
    return is_floating(type) || size_of(type) < sizeof(double);
}

/// A float that was not written is a NaN, which no quick test passes.
bool may_hide_unwritten(const Comparison& comparison, std::size_t begin) {
    return comparison.expected_again != nullptr && !is_floating(comparison.expected_type) &&
           !same_chunk(comparison.expected, comparison.expected_again, comparison.expected_type, begin);
}

bool surely_matches(const Comparison& comparison, std::size_t begin) {
    if (!is_floating(comparison.type) && comparison.type == comparison.expected_type &&
        same_chunk(comparison.actual, comparison.expected, comparison.type, begin)) {
        return true;
    }
    if (!fits_double(comparison.type) && !fits_double(comparison.expected_type)) {
        return false;
    }
    const Chunk actual = widen(comparison.actual, comparison.type, begin);
    const Chunk expected = widen(comparison.expected, comparison.expected_type, begin);
    return add_up([&, absolute = comparison.absolute, relative = comparison.relative](std::size_t index) {
               // Subtracting the slack makes a NaN of an infinity.
               const double slack = absolute + relative * std::fabs(expected[index]);
               return std::fabs(actual[index] - expected[index]) - slack <= 0 ? 0.0 : 1.0;
           }) == 0;
}

/// False, with nothing added, unless every element is finite.
bool add_to_summary(const Comparison& comparison, std::size_t begin, Difference& summary) {
    const Chunk values = widen(comparison.actual, comparison.type, begin);
    const double squares = add_up([&](std::size_t index) { return values[index] * values[index]; });
    if (!std::isfinite(squares)) {
        return false;
    }
    const double sum = add_up([&](std::size_t index) { return values[index]; });
    merge_into(summary, {.summed = chunk_elements, .sum = sum, .sum_of_squares = squares});
    if (!fits_double(comparison.type)) {
        const auto* integers = reinterpret_cast<const std::uint64_t*>(comparison.actual) + begin;
        summary.integer_sum = std::accumulate(integers, integers + chunk_elements, summary.integer_sum);
    } else if (!is_floating(comparison.type)) {
        summary.integer_sum += static_cast<std::uint64_t>(static_cast<std::int64_t>(sum));
    }
    return true;
}

Difference first_different_byte(const Comparison& comparison, std::size_t begin, std::size_t end) {
    Difference difference;
    if (comparison.expected == nullptr || begin == end ||
        std::memcmp(comparison.actual + begin, comparison.expected + begin, end - begin) != 0) {
        for (; begin < end && difference.mismatches == 0; ++begin) {
            compare_element(comparison, begin, difference);
        }
    }
    return difference;
}

} // namespace

Difference compare_on_host(const Comparison& comparison, std::size_t begin, std::size_t end) {
    if (comparison.kind == Comparison::Kind::bytes) {
        return first_different_byte(comparison, begin, end);
    }
    Difference difference;
    for (; begin < end; begin += chunk_elements) {
        const std::size_t stop = std::min(end, begin + chunk_elements);
        const bool done = stop - begin == chunk_elements && !may_hide_unwritten(comparison, begin) &&
                          (comparison.kind == Comparison::Kind::values ? surely_matches(comparison, begin)
                                                                       : add_to_summary(comparison, begin, difference));
        for (std::size_t index = begin; !done && index < stop; ++index) {
            compare_element(comparison, index, difference);
        }
    }
    return difference;
}

} // namespace gputune
