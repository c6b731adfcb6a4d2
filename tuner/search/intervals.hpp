#pragma once

// 95% confidence intervals from the logarithms of a few visits. `noise` stands in for the spread of a lone visit.

#include "tuner/bandit/bandit.hpp"
#include "tuner/search/search.hpp"

namespace gputune::searching {

/// `margin` is a logarithm.
Interval around(double value, double margin);
/// Student's, as a logarithm.
double margin_of(const ArmRecord& arm, double noise);
/// Welch's, for the first arm's cost over the second's.
Interval ratio_interval(const ArmRecord& first, const ArmRecord& second, double noise);

} // namespace gputune::searching
