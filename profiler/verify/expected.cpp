#include "profiler/verify/expected.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/verify/mismatch.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace gputune {
namespace {

constexpr std::size_t sample_runs = 512;
constexpr std::size_t sample_run_length = 8;

double rms_of(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0,
                           [](double total, double value) { return std::hypot(total, value); }) /
           std::sqrt(std::max<std::size_t>(values.size(), 1));
}

/// The magnitude from which values are sentinels, such as a mask's -1e9 or FLT_MAX for "no path"; infinite if there are
/// none. At their scale anything would pass.
double least_sentinel_in(std::vector<double> magnitudes) {
    constexpr double least_possible = 9e3;
    constexpr double gap = 64;
    constexpr int most_kinds = 3;
    std::ranges::sort(magnitudes, std::greater<>());
    double least = INFINITY;
    auto next = magnitudes.begin();
    for (int kind = 0; kind < most_kinds && next != magnitudes.end() && *next >= least_possible; ++kind) {
        // An additive mask varies slightly with the value that it is added to.
        const double level = *next;
        next = std::find_if(next, magnitudes.end(), [&](double magnitude) { return magnitude < 0.99 * level; });
        least = next != magnitudes.end() && *next * gap < level ? next[-1] : least;
    }
    return least;
}

void add_scales(Comparer& device, const Buffer& buffer, const Expected& expected, Summary& summary) {
    const std::vector<double> values = sample_of(device, expected.values.get(), expected.type, expected.count);
    const std::vector<double> fills = expected.fill && buffer.verify == Verify::elements
                                          ? sample_of(device, expected.fill.get(), buffer.type, buffer.count)
                                          : std::vector<double>(values.size(), INFINITY);
    std::vector<double> magnitudes;
    for (const double value : values) {
        if (std::isfinite(value)) {
            magnitudes.push_back(std::fabs(value));
        }
    }
    const double least_sentinel = least_sentinel_in(magnitudes);
    std::erase_if(magnitudes, [&](double magnitude) { return magnitude >= least_sentinel; });
    // Sentinels may also be too rare to be in the sample.
    constexpr double sampling_slack = 16;
    const double sampled = rms_of(magnitudes);
    const bool has_rare_sentinels =
        summary.totals.sum_of_squares >= 9e3 * 9e3 && summary.rms > sampling_slack * sampled;
    summary.rms = std::isfinite(least_sentinel) || has_rare_sentinels ? sampled : summary.rms;

    std::vector<double> works;
    std::size_t updates = 0;
    std::vector<double> mantissas;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (const double work = work_of(values[index], fills[index]);
            work > 0 && std::fabs(values[index]) < least_sentinel) {
            works.push_back(work);
            updates += work < std::fabs(values[index]) ? 1 : 0;
            const double size = std::fabs(values[index]);
            if (const bool subnormal = buffer.type == Scalar::half && size<0x1p-14; size>(subnormal ? 0x1p-25 : 0)) {
                mantissas.push_back(std::scalbn(size, subnormal ? 14 : -std::ilogb(size)));
            }
        }
    }
    if (!mantissas.empty()) {
        summary.held_share = static_cast<double>(mantissas.size()) / works.size();
        summary.mantissa_mean = std::reduce(mantissas.begin(), mantissas.end()) / mantissas.size();
        summary.mantissa_variance = std::pow(rms_of(mantissas), 2) - std::pow(summary.mantissa_mean, 2);
    }
    summary.is_update = 2 * updates > works.size();
    summary.work_rms = rms_of(works);
    // Terms cancel at the scale of most results, or against a constant near 1, as in 1 + tanh(x). The RMS alone would
    // be that of the few largest where results span many decades.
    summary.typical_work = works.empty() ? 0 : std::min(summary.work_rms, std::max(median(works), 1.0));
    summary.large_share = std::ranges::count_if(works, [&](double work) { return work >= summary.typical_work; }) /
                          std::max<double>(works.size(), 1);
}

Precision precision_of_type(Scalar type) {
    switch (type) {
    case Scalar::half: return {0x1p-10, 0x1p-24, true, 0x1p-23, 0x1p-15, 1e-4};
    case Scalar::bfloat16: return {0x1p-7, 0x1p-110, true, 0x1p-23, 0x1p-15, 1e-4};
    case Scalar::float32: return {0x1p-23, 0x1p-110, false, 0x1p-23, 0x1p-15, 1e-4};
    default: return {0x1p-52, 0x1p-1000, false, 0x1p-52, 0x1p-38, 1e-10};
    }
}

} // namespace

std::vector<std::size_t> sample_indices(std::size_t count) {
    std::vector<std::size_t> indices(std::min(count, sample_runs * sample_run_length));
    std::iota(indices.begin(), indices.end(), 0);
    std::minstd_rand random(1);
    for (auto run = indices.begin(); count > indices.size() && run != indices.end(); run += sample_run_length) {
        std::iota(run, run + sample_run_length,
                  std::uniform_int_distribution<std::size_t>(0, count - sample_run_length)(random));
    }
    return indices;
}

std::vector<double> sample_of(Comparer& device, const std::byte* values, Scalar type, std::size_t count) {
    const std::vector<std::size_t> indices = sample_indices(count);
    const std::size_t run = count == indices.size() ? count : sample_run_length;
    const std::size_t size = size_of(type);
    std::vector<double> raw(indices.size());
    for (std::size_t first = 0; first < indices.size(); first += run) {
        device.copy(reinterpret_cast<std::byte*>(raw.data()) + first * size, values + indices[first] * size, run * size,
                    0);
    }
    device.finish();
    std::vector<double> sample(indices.size());
    for (std::size_t index = 0; index < sample.size(); ++index) {
        sample[index] = load_scalar<double>(raw.data(), type, index);
    }
    return sample;
}

Difference add_up(Comparer& device, const std::byte* values, Scalar type, std::size_t count, const std::byte* again) {
    return compare_one(device, {.kind = Comparison::Kind::summary,
                                .type = type,
                                .expected_type = type,
                                .count = count,
                                .expected = values,
                                .expected_again = again});
}

Summary summarise(Comparer& device, const Buffer& buffer, const Expected& expected) {
    const Difference added =
        compare_one(device, {.kind = Comparison::Kind::summary,
                             .type = buffer.type,
                             .expected_type = expected.type,
                             .count = expected.count,
                             .expected = expected.values.get(),
                             .expected_again = expected.values_again.get(),
                             .fill = buffer.count == expected.count ? expected.fill.get() : nullptr});
    Summary summary{.totals = added.totals, .not_finite = added.mismatches};
    summary.rms = std::sqrt(added.totals.sum_of_squares / std::max<double>(added.totals.summed, 1));
    if (is_floating(expected.type) && buffer.verify != Verify::sum) {
        add_scales(device, buffer, expected, summary);
    }
    if (buffer.verify == Verify::sorted) {
        const std::size_t unwritten = expected.count - summary.written();
        const auto sort = [&](const DeviceData& values, std::uint8_t poison) {
            return sorted_copy(device, {values.get(), expected.type, expected.count, buffer.lanes}, poison, unwritten);
        };
        summary.sorted = sort(expected.values, reference_poison);
        summary.sorted_again = expected.values_again ? sort(expected.values_again, other_poison) : nullptr;
    }
    return summary;
}

Precision precision_of(const Buffer& buffer, const Expected& expected) {
    return std::ranges::max(precision_of_type(buffer.type), precision_of_type(expected.type), {}, &Precision::epsilon);
}

bool is_judged_by_rounding(const Buffer& buffer, const Expected& expected) {
    return is_floating(buffer.type) && !buffer.tolerance && !expected.is_the_fill;
}

Allowance allowance_for(const Buffer& buffer, const Expected& expected) {
    if (!is_judged_by_rounding(buffer, expected)) {
        const Tolerance tolerance = buffer.tolerance.value_or(Tolerance{});
        return {.relative = tolerance.relative,
                .absolute = tolerance.absolute + tolerance.rms_share * expected.summary.rms,
                // Error patterns are not checked, so nothing needs to count as bias.
                .bias_relative = 1};
    }
    const Precision precision = precision_of(buffer, expected);
    const Rounding measured = buffer.rounding.value_or(Rounding{});
    // The errors of a sum's additions add up like the steps of a random walk.
    const double steps = std::sqrt(buffer.terms);
    // The errors of approximate functions partly cancel in a sum.
    const double of_functions = precision.usual / std::clamp(steps / 4, 1.0, 4.0);
    const double of_sums = std::clamp(precision.sum_epsilon * steps, of_functions, precision.ceiling);
    const bool may_be_narrow = precision.is_narrow && !measured.sums_in_float;
    const double relative = may_be_narrow ? precision.epsilon : of_sums;
    const Summary& summary = expected.summary;
    double ulps = precision.is_narrow ? 2 : std::min(3 + 1.5 * steps, precision.ceiling / precision.epsilon);
    // Adding each term to the fill can cost that many ULPs, but allowing them could hide all of a small update.
    if (summary.is_update && !measured.adds_in_place) {
        ulps = std::min(ulps, std::max(4.5, summary.work_rms / 16 / (precision.epsilon * summary.rms)));
    }
    return {.relative = std::max(relative, measured.relative),
            .ulps = ulps,
            // In a sum of products only inputs cancel, and the measured allowance covers those.
            .floor = (may_be_narrow            ? 1.5
                      : measured.sums_in_float ? 0
                                               : 1) *
                     relative * summary.typical_work,
            .epsilon = precision.epsilon,
            .least_ulp = precision.least_ulp,
            .bias_relative = std::max(of_sums / 2, measured.bias_relative),
            .typical_work = summary.typical_work,
            .float_floor = precision.is_narrow ? of_sums * summary.typical_work : 0};
}

} // namespace gputune
