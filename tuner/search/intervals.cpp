#include "tuner/search/intervals.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

/// The squared standard error of an arm's mean.
struct MeanVariance {
    double value = 0;
    double degrees = 0;
};

MeanVariance variance_of(const ArmRecord& arm, double noise) {
    const auto count = static_cast<double>(arm.count);
    // Two visits alone would give an interval of 13 standard errors, so the pooled noise counts as one more.
    const double borrowed = count < 3 ? 1 : 0;
    const double degrees = count - 1 + borrowed;
    return {(arm.squares + borrowed * noise * noise) / degrees / count + 1e-12, std::max(degrees, 2.0)};
}

double margin_for(MeanVariance variance) {
    return boost::math::quantile(boost::math::students_t(variance.degrees), 0.975) * std::sqrt(variance.value);
}

} // namespace

Interval around(double value, double margin) {
    return {value, value * std::exp(-margin), value * std::exp(margin)};
}

double margin_of(const ArmRecord& arm, double noise) {
    return margin_for(variance_of(arm, noise));
}

Interval ratio_interval(const ArmRecord& first, const ArmRecord& second, double noise) {
    const MeanVariance one = variance_of(first, noise);
    const MeanVariance other = variance_of(second, noise);
    const double sum = one.value + other.value;
    const double degrees =
        sum * sum / (one.value * one.value / one.degrees + other.value * other.value / other.degrees);
    return around(std::exp(first.mean - second.mean), margin_for({sum, degrees}));
}

} // namespace gputune::searching
