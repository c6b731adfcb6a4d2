#include "profiler/device/comparison.hpp"

#include <algorithm>
#include <array>
#include <numeric>

/// Compiles a function, with all that it calls, for each width of vector, and lets the loader pick one. Clang cannot
/// do both at once.
#ifdef __clang__
#define GPUTUNE_VECTORISED
#else
#define GPUTUNE_VECTORISED __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#endif

namespace gputune {
namespace {

// Chunks go through loops that vectorise. One with a NaN, an infinity or an unwritten element is looked at closely.
constexpr std::size_t chunk_elements = 512;
template <class Real>
using Chunk = std::array<Real, chunk_elements>;

/// Leaves the chunk as it is where there is no data.
template <class Real>
void widen(const std::byte* data, Scalar type, std::size_t begin, Chunk<Real>& chunk) {
    const auto widen_if = [&]<std::size_t Type>() {
        for (std::size_t index = 0; static_cast<std::size_t>(type) == Type && index < chunk_elements; ++index) {
            chunk[index] = load_scalar<Real>(data, static_cast<Scalar>(Type), begin + index);
        }
    };
    if (data != nullptr) {
        [&]<std::size_t... Types>(std::index_sequence<Types...>) {
            (widen_if.template operator()<Types>(), ...);
        }(std::make_index_sequence<static_cast<std::size_t>(Scalar::float64) + 1>());
    }
}

template <class Term>
auto add_up(const Term& term) {
    decltype(term(0)) total = 0;
    for (std::size_t index = 0; index < chunk_elements; ++index) {
        total += term(index);
    }
    return total;
}

bool same_chunk(const std::byte* one, const std::byte* other, Scalar type, std::size_t begin) {
    return std::memcmp(one + begin * size_of(type), other + begin * size_of(type), chunk_elements * size_of(type)) == 0;
}

bool has_unwritten(const Comparison& comparison, std::size_t begin) {
    if (comparison.expected_again == nullptr ||
        same_chunk(comparison.expected, comparison.expected_again, comparison.expected_type, begin)) {
        return false;
    }
    return add_up([&](std::size_t index) { return left_unwritten(comparison, begin + index) ? 1 : 0; }) > 0;
}

/// Takes whole chunks of one comparison. Each function returns false, with nothing added, for a chunk that must be
/// looked at element by element.
template <class Real>
class ChunkComparer {
public:
    explicit ChunkComparer(const Comparison& comparison) : comparison_(comparison) {
        fill_.fill(comparison.kind == Comparison::Kind::summary ? 0 : INFINITY);
    }

    bool compare(std::size_t begin, Difference& difference) {
        if (comparison_.actual != nullptr && comparison_.type == comparison_.expected_type &&
            same_chunk(comparison_.actual, comparison_.expected, comparison_.type, begin)) {
            return true;
        }
        if (is_exact(comparison_)) {
            return false;
        }
        widen(comparison_.actual, comparison_.type, begin, actual_);
        load(begin);
        if (!std::isfinite(add_up([&](std::size_t index) { return actual_[index] - expected_[index]; }))) {
            return false;
        }
        for (std::size_t index = 0; comparison_.measured != nullptr && index < chunk_elements; ++index) {
            measured_[index] = unpack_magnitude<Real>(comparison_.measured[begin + index]);
        }
        ErrorTally<Real> errors;
        for (std::size_t index = 0; index < chunk_elements; ++index) {
            errors.add(
                judge_error(comparison_.allowance, actual_[index], expected_[index], fill_[index], measured_[index]));
        }
        // Only the first mismatch of all needs its index.
        if (errors.sums[tally::outside] > 0 && difference.mismatches == 0) {
            return false;
        }
        difference.mismatches += static_cast<std::uint64_t>(errors.sums[tally::outside]);
        difference.errors.add(errors);
        return true;
    }

    bool summarise(std::size_t begin, Difference& summary) {
        load(begin);
        Totals totals{.summed = chunk_elements,
                      .changed = add_up([&](std::size_t index) { return expected_[index] != fill_[index] ? 1U : 0U; }),
                      .sum = add_up([&](std::size_t index) { return double{expected_[index]}; }),
                      .sum_of_squares =
                          add_up([&](std::size_t index) { return double{expected_[index]} * expected_[index]; })};
        if (!std::isfinite(totals.sum_of_squares)) {
            return false;
        }
        if (const Scalar type = comparison_.expected_type; !is_floating(type) && size_of(type) == sizeof(double)) {
            const auto* integers = reinterpret_cast<const std::uint64_t*>(comparison_.expected) + begin;
            totals.integer_sum = std::accumulate(integers, integers + chunk_elements, std::uint64_t{0});
        } else if (!is_floating(type)) {
            totals.integer_sum = static_cast<std::uint64_t>(static_cast<std::int64_t>(totals.sum));
        }
        merge_into(summary, {.totals = totals});
        return true;
    }

private:
    void load(std::size_t begin) {
        widen(comparison_.expected, comparison_.expected_type, begin, expected_);
        widen(comparison_.fill, comparison_.type, begin, fill_);
    }

    const Comparison comparison_;
    alignas(64) Chunk<Real> actual_{};
    Chunk<Real> expected_{};
    Chunk<Real> fill_{};
    Chunk<Real> measured_{};
};

template <class Real>
Difference compare_chunks(const Comparison& comparison, std::size_t begin, std::size_t end) {
    ChunkComparer<Real> chunks(comparison);
    Difference difference;
    for (; begin < end; begin += chunk_elements) {
        const std::size_t stop = std::min(end, begin + chunk_elements);
        const bool done = stop - begin == chunk_elements && !has_unwritten(comparison, begin) &&
                          (comparison.kind == Comparison::Kind::values ? chunks.compare(begin, difference)
                                                                       : chunks.summarise(begin, difference));
        for (std::size_t index = begin; !done && index < stop; ++index) {
            compare_element(comparison, index, difference);
        }
    }
    return difference;
}

GPUTUNE_VECTORISED Difference compare_numbers(const Comparison& comparison, std::size_t begin, std::size_t end) {
    return fits_float(comparison.type, comparison.expected_type) ? compare_chunks<float>(comparison, begin, end)
                                                                 : compare_chunks<double>(comparison, begin, end);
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
    return comparison.kind == Comparison::Kind::bytes ? first_different_byte(comparison, begin, end)
                                                      : compare_numbers(comparison, begin, end);
}

} // namespace gputune
