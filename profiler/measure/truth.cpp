#include "profiler/measure/truth.hpp"

#include "profiler/base/error.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace gputune {
namespace {

Difference compare_one(Device& device, const Comparison& comparison) {
    return device.compare({&comparison, 1}).front();
}

const std::byte* address_of(const std::shared_ptr<Allocation>& allocation) {
    return allocation ? allocation->memory.data.get() : nullptr;
}

/// The magnitudes of the finite elements in short runs from all over the truth, largest first.
std::vector<double> sample_magnitudes(Device& device, const Truth& truth) {
    constexpr std::size_t runs = 512;
    const std::size_t length = std::min<std::size_t>(truth.count, 8);
    const std::size_t size = size_of(truth.type);
    std::vector<double> aligned(runs * length);
    std::minstd_rand random(1);
    for (std::size_t run = 0; run < runs; ++run) {
        const std::size_t first = std::uniform_int_distribution<std::size_t>(0, truth.count - length)(random);
        device.copy(reinterpret_cast<std::byte*>(aligned.data()) + run * length * size,
                    address_of(truth.values) + first * size, length * size, 0);
    }
    device.finish();
    std::vector<double> magnitudes;
    for (std::size_t index = 0; index < runs * length; ++index) {
        if (const auto value = load_scalar<double>(aligned.data(), truth.type, index); std::isfinite(value)) {
            magnitudes.push_back(std::fabs(value));
        }
    }
    std::ranges::sort(magnitudes, std::greater<>());
    return magnitudes;
}

/// The RMS, without sentinels such as a mask's -1e9 or FLT_MAX for "no path". At their scale anything would pass.
double scale_of(Device& device, const Truth& truth, const Difference& summary) {
    constexpr double least_sentinel = 9e3;
    constexpr double sentinel_gap = 64;
    constexpr int most_kinds_of_sentinel = 3;
    constexpr double sampling_slack = 16;
    const double rms =
        std::sqrt(summary.sum_of_squares / static_cast<double>(std::max<std::uint64_t>(summary.summed, 1)));
    if (!is_floating(truth.type) || summary.sum_of_squares < least_sentinel * least_sentinel) {
        return rms;
    }
    const std::vector<double> sample = sample_magnitudes(device, truth);
    auto ordinary = sample.begin();
    auto next = sample.begin();
    for (int kind = 0; kind < most_kinds_of_sentinel && next != sample.end() && *next >= least_sentinel; ++kind) {
        // A mask that is added to a value, and not put in its place, moves a little with it.
        const double level = *next;
        next = std::find_if(next, sample.end(), [&](double magnitude) { return magnitude < 0.99 * level; });
        ordinary = next != sample.end() && *next * sentinel_gap < level ? next : ordinary;
    }
    const double sampled = std::accumulate(ordinary, sample.end(), 0.0,
                                           [](double total, double value) { return std::hypot(total, value); }) /
                           std::sqrt(std::max<std::ptrdiff_t>(sample.end() - ordinary, 1));
    // Sentinels may also be too rare to be in the sample.
    return ordinary != sample.begin() || rms > sampling_slack * sampled ? sampled : rms;
}

Tolerance default_tolerance(Scalar type) {
    // The absolute terms are each type's smallest step, for results that underflow.
    switch (type) {
    case Scalar::half: return {5e-3, 0x1p-24, 5e-3};
    case Scalar::bfloat16: return {2e-2, 0x1p-126, 2e-2};
    case Scalar::float32: return {1e-4, 0x1p-126, 1e-4};
    case Scalar::float64: return {1e-10, 0x1p-1022, 1e-10};
    default: return {};
    }
}

Tolerance tolerance_for(const Buffer& buffer, const Truth& truth) {
    const Tolerance own = default_tolerance(buffer.type);
    const Tolerance truths = default_tolerance(truth.type);
    return buffer.tolerance.value_or(is_floating(buffer.type) && truths.relative > own.relative ? truths : own);
}

struct Element {
    alignas(double) std::array<std::byte, sizeof(double)> bytes{};
    Scalar type;

    Element(Device& device, const std::byte* data, Scalar element_type, std::size_t index) : type(element_type) {
        device.copy(bytes.data(), data + index * size_of(type), size_of(type), 0);
        device.finish();
    }
    [[nodiscard]] bool is_poison(std::uint8_t poison) const { return holds_byte(bytes.data(), type, 0, poison); }
    [[nodiscard]] std::string text() const {
        if (is_floating(type)) {
            return fmt::format("{:.{}g}", load_scalar<double>(bytes.data(), type, 0), type == Scalar::float64 ? 16 : 8);
        }
        return type == Scalar::uint64 ? std::to_string(load_scalar<std::uint64_t>(bytes.data(), type, 0))
                                      : std::to_string(load_scalar<std::int64_t>(bytes.data(), type, 0));
    }
};

std::string describe_element(Device& device, const Buffer& buffer, const Truth& truth, const Comparison& comparison,
                             std::size_t index) {
    const Element actual(device, comparison.actual, buffer.type, index);
    const Element expected(device, comparison.expected, truth.type, index);
    if (truth.values_again && expected.is_poison(reference_poison) &&
        Element(device, comparison.expected_again, truth.type, index).is_poison(other_poison)) {
        return fmt::format("{}[{}] was set to {}, but {} does not write it", buffer.name, index, actual.text(),
                           truth.source);
    }
    // Arithmetic on the poison may carry its bits through, so "not written" is not the only reading.
    if (!buffer.initial && actual.is_poison(comparison.poison)) {
        return fmt::format("{}[{}] was not written (or comes from memory that was not), but {} gives {}", buffer.name,
                           index, truth.source, expected.text());
    }
    return fmt::format("{}[{}] is {}, but {} gives {}", buffer.name, index, actual.text(), truth.source,
                       expected.text());
}

std::optional<std::string> find_wrong_element(Device& device, const Buffer& buffer, const std::byte* actual,
                                              const Truth& truth, std::uint8_t poison) {
    if (buffer.count != truth.count) {
        throw InputError(
            "'{}' has {} elements here, but {} from {}, so they cannot be compared: give it an `expect`, or "
            "`verify: {{as: sum}}` if it holds partial sums, or `verify: false` if it is scratch space",
            buffer.name, buffer.count, truth.count, truth.source);
    }
    const Tolerance tolerance = tolerance_for(buffer, truth);
    const Comparison comparison{.kind = Comparison::Kind::values,
                                .type = buffer.type,
                                .expected_type = truth.type,
                                .poison = poison,
                                .allow_nan = truth.may_hold_nan,
                                .count = buffer.count,
                                .actual = actual,
                                .expected = address_of(truth.values),
                                .expected_again = address_of(truth.values_again),
                                .relative = tolerance.relative,
                                .absolute = tolerance.absolute + tolerance.rms_share * truth.scale};
    const Difference difference = compare_one(device, comparison);
    if (difference.mismatches == 0) {
        return std::nullopt;
    }
    return fmt::format("{} ({} of {} differ)", describe_element(device, buffer, truth, comparison, difference.first),
                       difference.mismatches, buffer.count);
}

std::optional<std::string> find_wrong_sum(Device& device, const Buffer& buffer, const std::byte* actual,
                                          const Truth& truth) {
    const Difference total = compare_one(
        device, {.kind = Comparison::Kind::summary, .type = buffer.type, .count = buffer.count, .actual = actual});
    if (total.mismatches > 0) {
        return fmt::format(
            "{}[{}] is {}; if the kernel writes only some of the partial sums, give the buffer `fill: 0`", buffer.name,
            total.first, Element(device, actual, buffer.type, total.first).text());
    }
    if (!is_floating(buffer.type) && !is_floating(truth.type) && !buffer.tolerance) {
        // Partial sums may wrap at their type's width in one layout and not in another.
        const std::uint64_t width_mask = ~std::uint64_t{0} >> (64 - 8 * size_of(buffer.type));
        if (((total.integer_sum ^ truth.summary.integer_sum) & width_mask) == 0) {
            return std::nullopt;
        }
    } else {
        // A sum of terms that cancel is as uncertain as the terms are large, however small it comes out.
        const Tolerance tolerance = tolerance_for(buffer, truth);
        const double spread = std::sqrt(std::max(truth.summary.sum_of_squares, total.sum_of_squares));
        const double slack =
            tolerance.relative * std::fabs(truth.summary.sum) + tolerance.absolute + tolerance.rms_share * spread;
        if (std::isfinite(slack) && std::fabs(total.sum - truth.summary.sum) <= slack &&
            truth.summary.mismatches == 0) {
            return std::nullopt;
        }
    }
    return fmt::format("{} adds up to {:.12g}, but {} gives {:.12g}", buffer.name, total.sum, truth.source,
                       truth.summary.mismatches == 0 ? truth.summary.sum : std::nan(""));
}

} // namespace

void summarise(Device& device, Truth& truth) {
    Allocation& values = *truth.values;
    if (values.summarised != truth.type) {
        values.summary = compare_one(device, {.kind = Comparison::Kind::summary,
                                              .type = truth.type,
                                              .expected_type = truth.type,
                                              .count = truth.count,
                                              .actual = address_of(truth.values),
                                              .expected = address_of(truth.values),
                                              .expected_again = address_of(truth.values_again)});
        values.scale = scale_of(device, truth, values.summary);
        values.summarised = truth.type;
    }
    truth.summary = values.summary;
    truth.scale = values.scale;
}

Truth expected_truth(Workspace& workspace, const Buffer& buffer) {
    Truth truth{.source = "`expect`",
                .type = buffer.expected_type,
                .count = buffer.expected.size() / size_of(buffer.expected_type),
                .values = workspace.upload(buffer.expected),
                .may_hold_nan = true};
    summarise(workspace.device(), truth);
    return truth;
}

std::optional<std::string> find_mismatch(Device& device, const Buffer& buffer, const std::byte* actual,
                                         const Truth& truth, std::uint8_t poison) {
    return buffer.verify == Verify::sum ? find_wrong_sum(device, buffer, actual, truth)
                                        : find_wrong_element(device, buffer, actual, truth, poison);
}

} // namespace gputune
