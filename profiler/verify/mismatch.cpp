#include "profiler/verify/mismatch.hpp"

#include "profiler/base/error.hpp"
#include "profiler/verify/mismatch.hpp"

#include "profiler/base/machine.hpp"
#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <random>

namespace gputune {
namespace {

static_assert(static_cast<int>(Verify::sum) == static_cast<int>(OutputCheck::Kind::sum) &&
              static_cast<int>(Verify::sorted) == static_cast<int>(OutputCheck::Kind::sorted));

struct Element {
    alignas(double) std::array<std::byte, sizeof(double)> bytes{};
    Scalar type;

    /// Null `data` gives zero.
    Element(Comparer& device, const std::byte* data, Scalar element_type, std::size_t index) : type(element_type) {
        if (data != nullptr) {
            device.copy(bytes.data(), data + index * size_of(type), size_of(type), 0);
            device.finish();
        }
    }
    [[nodiscard]] double number() const { return load_scalar<double>(bytes.data(), type, 0); }
    [[nodiscard]] bool is_poison(std::uint8_t poison) const { return holds_byte(bytes.data(), type, 0, poison); }
    [[nodiscard]] std::string text() const {
        if (is_floating(type)) {
            return fmt::format("{:.{}g}", number(), type == Scalar::float64 ? 17 : 9);
        }
        return type == Scalar::uint64 ? std::to_string(load_scalar<std::uint64_t>(bytes.data(), type, 0))
                                      : std::to_string(load_scalar<std::int64_t>(bytes.data(), type, 0));
    }
};

/// One output against what is expected of it. `actual` may be null, as in a Comparison.
class OutputChecker {
public:
    OutputChecker(Comparer& device, const Buffer& buffer, const std::byte* actual, const Expected& expected,
                  std::uint8_t poison)
        : device_(device), buffer_(buffer), expected_(expected), by_rounding_(is_judged_by_rounding(buffer, expected)),
          name_(buffer.verify == Verify::sorted && !expected.is_the_fill ? "sorted(" + buffer.name + ")" : buffer.name),
          comparison_{.kind = Comparison::Kind::values,
                      .type = buffer.type,
                      .expected_type = expected.type,
                      .poison = poison,
                      .count = buffer.count,
                      .actual = actual,
                      .expected = expected.values.get(),
                      .expected_again = expected.values_again.get(),
                      .fill = by_rounding_ ? expected.fill.get() : nullptr,
                      .measured =
                          reinterpret_cast<const std::uint16_t*>(by_rounding_ ? expected.measured.get() : nullptr),
                      .allowance = allowance_for(buffer, expected)} {}

    CheckedOutput run() && {
        using Limit = OutputCheck::Limit;
        const Summary& summary = expected_.summary;
        result_.check = {.name = buffer_.name,
                         .kind = static_cast<OutputCheck::Kind>(buffer_.verify),
                         .limit = by_rounding_        ? Limit::rounding
                                  : buffer_.tolerance ? Limit::tolerance
                                                      : Limit::exact,
                         .against = expected_.source,
                         .count = buffer_.count,
                         .written = expected_.fill ? summary.totals.changed + summary.not_finite : summary.written()};
        if (expected_.is_the_fill) {
            check_unchanged();
        } else if (buffer_.verify == Verify::sum) {
            check_sum();
        } else {
            check_elements();
        }
        return std::move(result_);
    }

    /// A quick check of the first elements, which settles nearly every pass-or-fail query.
    bool start_fails() {
        constexpr std::size_t start = 4096;
        comparison_.count = std::min(start, buffer_.count);
        return compare_one(device_, comparison_).mismatches > 0;
    }

private:
    void fail(std::string reason, bool may_be_rounding) {
        result_.mismatch = std::move(reason);
        if (may_be_rounding && by_rounding_ && buffer_.rounding && buffer_.rounding->sums_in_float &&
            result_.check.error_share * float_share_of_measured < 1) {
            *result_.mismatch +=
                "; the default adds up in float, so to allow arithmetic in 16 bits, write a `tolerance`";
        }
        result_.may_be_rounding = may_be_rounding && by_rounding_ && !buffer_.rounding;
    }

    [[nodiscard]] Element actual_at(std::size_t index) const {
        return {device_, comparison_.actual, buffer_.type, index};
    }

    [[nodiscard]] std::string describe_element(std::size_t index) const {
        const Element actual = actual_at(index);
        const Element wanted(device_, comparison_.expected, expected_.type, index);
        const std::string element = fmt::format("{}[{}]", name_, index);
        if (expected_.is_the_fill) {
            return fmt::format("{} is {}, but {} leaves it at {}", element, actual.text(), expected_.source,
                               wanted.text());
        }
        if (expected_.values_again && wanted.is_poison(reference_poison) &&
            Element(device_, comparison_.expected_again, expected_.type, index).is_poison(other_poison)) {
            return fmt::format("{} was set to {}, but {} does not write it", element, actual.text(), expected_.source);
        }
        // Arithmetic on the poison may preserve its bits, so the element may have been written after all.
        if (!buffer_.initial && !buffer_.is_variable && actual.is_poison(comparison_.poison)) {
            return fmt::format("{} was not written (or comes from memory that was not), but {} gives {}", element,
                               expected_.source, wanted.text());
        }
        return fmt::format("{} is {}, but {} gives {}", element, actual.text(), expected_.source, wanted.text());
    }

    void check_unchanged() {
        result_.check.kind = OutputCheck::Kind::unchanged;
        result_.check.limit = OutputCheck::Limit::exact;
        const Difference difference = compare_one(
            device_, {.count = buffer_.bytes(), .actual = comparison_.actual, .expected = comparison_.expected});
        if (difference.mismatches > 0) {
            fail(describe_element(difference.first / size_of(buffer_.type)), false);
        }
    }

    void check_elements() {
        const Difference difference = compare_one(device_, comparison_);
        result_.check.error_share = difference.errors.largest(tally::share);
        if (difference.mismatches > 0) {
            const Element first = actual_at(difference.first);
            fail(fmt::format("{} ({} of {} differ)", describe_element(difference.first), difference.mismatches,
                             buffer_.count),
                 std::isfinite(first.number()) && !first.is_poison(comparison_.poison));
        } else if (const auto pattern =
                       by_rounding_ ? find_pattern(name_, buffer_, expected_, difference.errors) : std::nullopt) {
            fail(*pattern, true);
        }
    }

    /// When terms cancel, the sum's error scales with the terms, not with the result.
    [[nodiscard]] double slack_for_sum(const Totals& total) const {
        const Totals& wanted = expected_.summary.totals;
        const double spread = std::sqrt(std::max(wanted.sum_of_squares, total.sum_of_squares));
        if (!by_rounding_) {
            const Tolerance tolerance = buffer_.tolerance.value_or(Tolerance{});
            return tolerance.relative * std::fabs(wanted.sum) + tolerance.absolute + tolerance.rms_share * spread;
        }
        const Allowance& allowance = comparison_.allowance;
        const Blob measured = buffer_.rounding.value_or(Rounding{}).allowed;
        return (allowance.relative + allowance.epsilon) * (std::fabs(wanted.sum) + spread) + allowance.least_ulp +
               (measured
                    ? unpack_magnitude<double>(load_scalar<std::uint16_t>(measured.bytes().data(), Scalar::uint16, 0))
                    : 0);
    }

    void check_sum() {
        const Difference added = comparison_.actual != nullptr
                                     ? add_up(device_, comparison_.actual, buffer_.type, buffer_.count)
                                     : Difference{};
        if (added.mismatches > 0) {
            fail(fmt::format(
                     "{}[{}] is {}; if the kernel writes only some of the partial sums, give the buffer `fill: 0`",
                     name_, added.first, actual_at(added.first).text()),
                 false);
            return;
        }
        result_.check.written = expected_.fill ? added.totals.changed : buffer_.count;
        const Totals& wanted = expected_.summary.totals;
        const bool finite = expected_.summary.not_finite == 0;
        if (is_exact(comparison_) && !buffer_.tolerance) {
            // Partial sums may wrap at their type's width in one layout and not in another.
            const std::uint64_t width_mask = ~std::uint64_t{0} >> (64 - 8 * size_of(buffer_.type));
            if (((added.totals.integer_sum ^ wanted.integer_sum) & width_mask) == 0) {
                return;
            }
        } else if (const double slack = slack_for_sum(added.totals), error = std::fabs(added.totals.sum - wanted.sum);
                   std::isfinite(slack) && error <= slack && finite) {
            result_.check.error_share = error > 0 ? error / slack : 0;
            return;
        }
        fail(fmt::format("{} adds up to {:.12g}, but {} gives {:.12g}", name_, added.totals.sum, expected_.source,
                         finite ? wanted.sum : std::nan("")),
             finite);
    }

    Comparer& device_;
    const Buffer& buffer_;
    const Expected& expected_;
    bool by_rounding_;
    std::string name_;
    Comparison comparison_;
    CheckedOutput result_;
};

CheckedOutput check_sorted(Comparer& device, const Buffer& buffer, const std::byte* actual, const Expected& expected,
                           std::uint8_t poison) {
    const DeviceData sorted = actual != nullptr ? sorted_copy(device, {actual, buffer.type, buffer.count, buffer.lanes},
                                                              poison, expected.count - expected.summary.written())
                                                : nullptr;
    const Blob measured = buffer.rounding.value_or(Rounding{}).allowed;
    const Expected in_order{.source = expected.source,
                            .type = expected.type,
                            .count = expected.count,
                            .values = expected.summary.sorted,
                            .values_again = expected.summary.sorted_again,
                            .measured = measured.map_read_only(),
                            .summary = expected.summary};
    CheckedOutput result = OutputChecker(host_comparer(), buffer, sorted.get(), in_order, poison).run();
    result.check.written = expected.fill ? expected.summary.totals.changed : result.check.written;
    return result;
}

Difference compare_on_all_cores(const Comparison& comparison) {
    constexpr std::size_t piece = std::size_t{1} << 20U;
    std::vector<Difference> parts(comparison.count / piece + 1);
    for_each_piece(comparison.count, piece, [&](std::size_t begin, std::size_t end) {
        parts[begin / piece] = compare_on_host(comparison, begin, end);
    });
    Difference total;
    for (const Difference& part : parts) {
        merge_into(total, part);
    }
    return total;
}

class HostComparer final : public Comparer {
public:
    void copy(std::byte* to, const std::byte* from, std::size_t bytes, int /*stream*/) override {
        std::memcpy(to, from, bytes);
    }
    std::vector<Difference> compare(std::span<const Comparison> comparisons) override {
        std::vector<Difference> differences(comparisons.size());
        std::ranges::transform(comparisons, differences.begin(), compare_on_all_cores);
        return differences;
    }
    std::vector<Span> finish() override { return {}; }
};

} // namespace

CheckedOutput check_output(Comparer& device, const Buffer& buffer, const std::byte* actual, const Expected& expected,
                           std::uint8_t poison) {
    CheckedOutput result = buffer.verify == Verify::sorted && !expected.is_the_fill
                               ? check_sorted(device, buffer, actual, expected, poison)
                               : OutputChecker(device, buffer, actual, expected, poison).run();
    result.cause = buffer.expected ? Cause::configuration : Cause::differs_from_reference;
    if (result.mismatch && buffer.is_variable && !buffer.expected) {
        *result.mismatch += "; " + scratch_variable_hint(buffer.name);
        *result.mismatch +=
            buffer.type == Scalar::uint8 && buffer.name.find('(') == std::string::npos
                ? ". It was compared as bytes: if it holds floats, give it a `type` and a `fill` there instead"
                : "";
    }
    return result;
}

bool would_pass(Comparer& device, const Buffer& buffer, const std::byte* contents, const Expected& expected) {
    if (buffer.verify == Verify::elements &&
        OutputChecker(device, buffer, contents, expected, reference_poison).start_fails()) {
        return false;
    }
    return !check_output(device, buffer, contents, expected, reference_poison).mismatch;
}

OutputCheck require_match(CheckedOutput result) {
    if (result.mismatch) {
        throw KernelFailure(Status::wrong, *result.mismatch, result.cause, result.may_be_rounding);
    }
    return std::move(result.check);
}

std::string scratch_variable_hint(const std::string& name) {
    return fmt::format("if that variable is scratch space, add `symbols: [{{name: '{}', verify: false}}]`", name);
}

Comparer& host_comparer() {
    static HostComparer comparer;
    return comparer;
}

Expected expected_on_host(const Buffer& buffer, const std::string& source) {
    Expected expected{.source = source,
                      .type = buffer.expected_type,
                      .count = buffer.expected.size() / size_of(buffer.expected_type),
                      .values = buffer.expected.map_read_only(),
                      .fill = buffer.initial.map_read_only(),
                      .measured = buffer.rounding.value_or(Rounding{}).allowed.map_read_only(),
                      .is_the_fill = buffer.expects_its_fill()};
    expected.summary = summarise(host_comparer(), buffer, expected);
    return expected;
}

bool same_bytes(const Blob& one, const Blob& other) {
    if (one.size() != other.size() || one.id() == other.id()) {
        return one.size() == other.size();
    }
    return compare_on_all_cores({.count = one.size(), .actual = one.bytes().data(), .expected = other.bytes().data()})
               .mismatches == 0;
}

Blob fresh_blob(std::size_t bytes) {
    std::random_device entropy;
    return {hash_bytes(fmt::format("{} {} {}", entropy(), entropy(), entropy())), bytes};
}

} // namespace gputune
