#include "profiler/device/comparison.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

/// Flattens a function and clones it for each vector width, for the loader to pick. Clang cannot do both at once.
#ifdef __clang__
#define GPUTUNE_VECTORISED
#else
#define GPUTUNE_VECTORISED __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#endif

namespace gputune {
namespace {

// Chunks use vectorised loops. A chunk with a NaN, an infinity or an unwritten element takes the scalar path.
constexpr std::size_t chunk_elements = 512;
template <class Real>
using Chunk = std::array<Real, chunk_elements>;

/// Returns `data` if it has the right type, and otherwise converts it into `chunk`. Null data leaves `chunk` unchanged.
template <class Real>
const Real* widen(const std::byte* data, Scalar type, std::size_t begin, Chunk<Real>& chunk) {
    if (data != nullptr && type == (sizeof(Real) == 4 ? Scalar::float32 : Scalar::float64)) {
        return reinterpret_cast<const Real*>(data) + begin;
    }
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
    return chunk.data();
}

/// The processor does not fetch far enough ahead by itself, since each chunk is read in several short loops.
/// GCC deletes a call that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void prefetch(const std::byte* data, std::size_t size, std::size_t first,
                                            std::size_t count) {
    constexpr std::size_t line = 64;
    for (std::size_t offset = first * size; data != nullptr && offset < (first + count) * size; offset += line) {
        __builtin_prefetch(data + offset);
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
        widened_[2].fill(comparison.kind == Comparison::Kind::summary ? 0 : INFINITY);
    }

    bool compare(std::size_t begin, Difference& difference) {
        if (comparison_.actual != nullptr && comparison_.type == comparison_.expected_type &&
            same_chunk(comparison_.actual, comparison_.expected, comparison_.type, begin)) {
            return true;
        }
        if (is_exact(comparison_)) {
            return false;
        }
        actual_ = widen(comparison_.actual, comparison_.type, begin, widened_[0]);
        load(begin);
        for (std::size_t index = 0; comparison_.measured != nullptr && index < chunk_elements; ++index) {
            measured_[index] = unpack_magnitude<Real>(comparison_.measured[begin + index]);
        }
        ErrorTally<Real> errors;
        // Filtering out quiet elements is wasted work if many are loud, and such chunks tend to come in runs.
        constexpr std::size_t many = chunk_elements / 16;
        const std::size_t loud = is_dense_ ? chunk_elements : tally_quiet(begin + chunk_elements, errors);
        if (!(loud > many ? tally_all(begin + chunk_elements, errors) : tally_loud(loud, errors))) {
            return false;
        }
        is_dense_ = errors.sums[tally::bias_squares] > 2 * many;
        // Only the very first mismatch needs its index.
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
    /// The next chunk is fetched by this many elements at a time, between work on this one.
    static constexpr std::size_t part = 64;

    [[nodiscard]] ErrorTally<Real> judge(std::size_t index) const {
        return judge_error(comparison_.allowance, actual_[index], expected_[index], fill_[index], measured_[index]);
    }

    [[gnu::always_inline]] void fetch_part(std::size_t first) const {
        prefetch(comparison_.actual, size_of(comparison_.type), first, part);
        prefetch(comparison_.expected, size_of(comparison_.expected_type), first, part);
        prefetch(comparison_.fill, size_of(comparison_.type), first, part);
    }

    /// Tallies the quiet elements, marks the others in `loud_`, and returns how many it marked.
    std::size_t tally_quiet(std::size_t next, ErrorTally<Real>& errors) {
        const Allowance allowance = comparison_.allowance;
        BitsOf<Real> rounded = 0;
        BitsOf<Real> loud = 0;
        BitsOf<Real> share = 0;
        for (std::size_t first = 0; first < chunk_elements; first += part) {
            fetch_part(next + first);
            for (std::size_t index = first; index < first + part; ++index) {
                const ElementError<Real> element(allowance, actual_[index], expected_[index], fill_[index],
                                                 measured_[index]);
                const BitsOf<Real> is_loud = element.is_quiet() ? 0 : 1;
                loud_[index] = is_loud;
                loud += is_loud;
                rounded += element.rounded & (1 - is_loud);
                share = larger(element.share(), share);
            }
        }
        errors.sums[tally::rounded] = rounded;
        errors.maxima[tally::share] = share;
        return static_cast<std::size_t>(loud);
    }

    bool tally_loud(std::size_t count, ErrorTally<Real>& errors) const {
        std::array<char, chunk_elements> flags; // NOLINT(cppcoreguidelines-pro-type-member-init): all is written next
        std::ranges::transform(loud_, flags.begin(), [](BitsOf<Real> flag) { return static_cast<char>(flag); });
        for (std::size_t from = 0; count > 0; --count) {
            const std::size_t index = std::string_view(flags.data(), flags.size()).find('\1', from);
            if (!std::isfinite(actual_[index] - expected_[index])) {
                return false;
            }
            errors.add(judge(index));
            from = index + 1;
        }
        return true;
    }

    bool tally_all(std::size_t next, ErrorTally<Real>& errors) const {
        for (std::size_t first = 0; first < chunk_elements; first += part) {
            fetch_part(next + first);
        }
        ErrorTally<Real> all;
        for (std::size_t index = 0; index < chunk_elements; ++index) {
            all.add(judge(index));
        }
        errors = all;
        return std::isfinite(add_up([&](std::size_t index) { return actual_[index] - expected_[index]; }));
    }

    void load(std::size_t begin) {
        expected_ = widen(comparison_.expected, comparison_.expected_type, begin, widened_[1]);
        fill_ = widen(comparison_.fill, comparison_.type, begin, widened_[2]);
    }

    const Comparison comparison_;
    const Real* actual_ = nullptr;
    const Real* expected_ = nullptr;
    const Real* fill_ = nullptr;
    alignas(64) std::array<Chunk<Real>, 3> widened_{}; ///< Conversion buffers for the three above.
    Chunk<Real> measured_{};
    Chunk<BitsOf<Real>> loud_{};
    bool is_dense_ = false;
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
