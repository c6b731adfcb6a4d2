#pragma once

// How the error of one floating-point element is judged. The host and the GPU both compile it, and it has no branches,
// so that the host's loops vectorise. docs/verification.md gives the reasons for the rule.
// `Real` is float unless the data needs double, which is half as quick on the host and far slower on most GPUs.

#include "profiler/base/scalar.hpp"

#include <cfloat>
#include <cmath>
#include <type_traits>

namespace gputune {

/// An element may be off by `ulps` ULPs, plus `absolute`, plus `relative` times its work. Its work is its magnitude, or
/// its distance from the fill if that is less. Any element may be off by `floor`.
struct Allowance {
    double relative = 0;
    double absolute = 0;
    double ulps = 0;
    double floor = 0;
    double epsilon = 0;       ///< The ULP of numbers in [1, 2).
    double least_ulp = 0;     ///< The ULP of the smallest numbers.
    double bias_relative = 0; ///< The unit of bias is one ULP plus this share of the work.
    double typical_work = 0;  ///< Elements with this much work count as large.
    double float_floor = 0;   ///< For a 16-bit output: `floor` if all arithmetic were in float.
};

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

template <class To, class From>
GPUTUNE_ANYWHERE To same_bits(From from) {
    To to{};
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class Real>
GPUTUNE_ANYWHERE Real larger(Real one, Real other) {
    return one > other ? one : other;
}

/// Gives `other` if `one` is a NaN.
template <class Real>
GPUTUNE_ANYWHERE Real smaller(Real one, Real other) {
    return one < other ? one : other;
}

namespace tally {
enum Sum : std::uint8_t {
    outside,             ///< Beyond the total allowance.
    beyond_float,        ///< Beyond what would be allowed if no arithmetic were narrower than float.
    lost,                ///< Within the floor, but far beyond the element's own allowance.
    noisy,               ///< Not lost, but off by more than one ULP and by a good part of its own allowance.
    stuck,               ///< The element still holds its fill, which is about one ULP or more from the expected value.
    rounded,             ///< A large element that is not the nearest number to what is expected, nor its fill.
    floored,             ///< Beyond its own allowance, and beyond `float_floor`.
    floored_outward,     ///< Of those, how many more lie further from zero than nearer to it.
    upward,              ///< The errors, in units of bias.
    outward,             ///< The same, counted away from zero.
    outward_by_mantissa, ///< The same, each times the expected value's mantissa, which is from 1 up to 2.
    bias_squares,
    sum_count
};
enum Maximum : std::uint8_t { share, lost_error, noisy_error, maximum_count };
} // namespace tally

/// The errors of some elements, added up.
template <class Real>
struct ErrorTally {
    Real sums[tally::sum_count] = {};
    /// The bits of non-negative numbers. They sort as the numbers do, and only an integer maximum vectorises.
    BitsOf<Real> maxima[tally::maximum_count] = {};

    [[nodiscard]] GPUTUNE_ANYWHERE Real largest(int which) const { return same_bits<Real>(maxima[which]); }

    template <class Other>
    GPUTUNE_ANYWHERE void add(const ErrorTally<Other>& part) {
        for (int index = 0; index < tally::sum_count; ++index) {
            sums[index] += part.sums[index];
        }
        for (int index = 0; index < tally::maximum_count; ++index) {
            maxima[index] = larger(same_bits<BitsOf<Real>>(Real{part.largest(index)}), maxima[index]);
        }
    }
};

template <class Real>
GPUTUNE_ANYWHERE Real ulp_of(const Allowance& allowance, Real value) {
    const auto exponent_bits = same_bits<BitsOf<Real>>(static_cast<Real>(INFINITY));
    return larger(same_bits<Real>(same_bits<BitsOf<Real>>(value) & exponent_bits) * Real(allowance.epsilon),
                  Real(allowance.least_ulp));
}

/// `fill` is infinite where there is none.
template <class Real>
GPUTUNE_ANYWHERE Real work_of(Real expected, Real fill) {
    return smaller(std::fabs(expected - fill), std::fabs(expected));
}

/// A measured allowance is kept as the top 16 bits of a `Real`, rounded up.
template <class Real>
GPUTUNE_ANYWHERE Real unpack_magnitude(std::uint16_t packed) {
    return same_bits<Real>(BitsOf<Real>{packed} << (8 * sizeof(Real) - 16));
}

template <class Real>
std::uint16_t pack_magnitude(Real magnitude) {
    return static_cast<std::uint16_t>(((same_bits<BitsOf<Real>>(magnitude) - 1) >> (8 * sizeof(Real) - 16)) + 1);
}

/// The share of a measured allowance for 16-bit arithmetic that any kernel may use.
constexpr double float_share_of_measured = 1.0 / 16;

/// One element's error and its allowance. `measured` replaces the allowance's relative part if it is larger.
template <class Real>
struct ElementError {
    static constexpr Real least = sizeof(Real) == 4 ? FLT_MIN : DBL_MIN;
    static constexpr Real most = sizeof(Real) == 4 ? FLT_MAX : DBL_MAX;

    GPUTUNE_ANYWHERE ElementError(const Allowance& allowance, Real actual, Real expected, Real fill, Real measured)
        : error(std::fabs(actual - expected)), ulp(ulp_of(allowance, expected)), work(work_of(expected, fill)),
          fixed(Real(allowance.ulps) * ulp + Real(allowance.absolute)), relative(Real(allowance.relative) * work),
          own(fixed + larger(relative, measured)), allowed(larger(own, Real(allowance.floor))),
          bias_unit(ulp + Real(allowance.bias_relative) * work),
          rounded((error > Real(0.55) * ulp) & (work >= Real(allowance.typical_work)) & (actual != fill)) {}

    /// A quiet element adds to no sum except `rounded`. Nearly all elements are quiet, which lets the host skip the
    /// rest of the rule. A non-finite element is never quiet.
    [[nodiscard]] GPUTUNE_ANYWHERE bool is_quiet() const {
        return error <= smaller(larger(ulp / 2, smaller(own / 8, bias_unit / 2)), most);
    }
    [[nodiscard]] GPUTUNE_ANYWHERE BitsOf<Real> share() const {
        return same_bits<BitsOf<Real>>(error / larger(allowed, least));
    }

    Real error;
    Real ulp;
    Real work;
    Real fixed;
    Real relative;
    Real own;
    Real allowed;
    Real bias_unit;
    BitsOf<Real> rounded;
};

/// `expected` is finite.
template <class Real>
GPUTUNE_ANYWHERE ErrorTally<Real> judge_error(const Allowance& allowance, Real actual, Real expected, Real fill,
                                              Real measured) {
    const ElementError<Real> element(allowance, actual, expected, fill, measured);
    const auto [error, ulp, work, fixed, relative, own, allowed, bias_unit, rounded] = element;
    const Real allowed_in_float =
        larger(fixed + larger(relative, measured * Real(float_share_of_measured)), Real(allowance.float_floor));
    const Real loud = element.is_quiet() ? 0 : 1;
    const Real needs_floor = error > own ? 1 : 0;
    const Real lost = error > smaller(8 * own, work / 4) ? needs_floor : 0;
    const Real noisy = error > larger(own / 8, ulp) ? 1 - lost : 0;
    const Real stuck = ((error >= Real(0.75) * ulp + measured) & (actual == fill)) != 0 ? loud - needs_floor : 0;
    const Real floored = error > Real(allowance.float_floor) ? needs_floor : 0;
    // Any result within half a unit is the nearest to what is expected, and one beyond that is a whole step away.
    const Real units = error / larger(bias_unit, ElementError<Real>::least);
    const Real steps = error > bias_unit / 2 ? (1 - needs_floor) * smaller<Real>(larger<Real>(units, 1), 2) : 0;
    const Real bias = actual > expected ? steps : -steps;
    const Real outward = expected < 0 ? -bias : bias;
    return {{Real(error <= allowed ? 0 : 1), error <= allowed_in_float ? 0 : loud, lost, noisy, stuck, Real(rounded),
             floored, (actual > expected) == (expected > 0) ? floored : -floored, bias, outward,
             outward * std::fabs(expected) * Real(allowance.epsilon) / larger(ulp, ElementError<Real>::least),
             bias * bias},
            {element.share(), same_bits<BitsOf<Real>>(lost * error), same_bits<BitsOf<Real>>(noisy * error)}};
}

} // namespace gputune
