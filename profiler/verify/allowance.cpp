#include "profiler/verify/allowance.hpp"

#include <algorithm>

namespace gputune {
namespace {

Precision precision_of_type(Scalar type) {
    switch (type) {
    case Scalar::half: return {0x1p-10, 0x1p-24, true, 0x1p-23, 0x1p-15, 1e-4};
    case Scalar::bfloat16: return {0x1p-7, 0x1p-110, true, 0x1p-23, 0x1p-15, 1e-4};
    case Scalar::float32: return {0x1p-23, 0x1p-110, false, 0x1p-23, 0x1p-15, 1e-4};
    default: return {0x1p-52, 0x1p-1000, false, 0x1p-52, 0x1p-38, 1e-10};
    }
}

} // namespace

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
