#pragma once

// 95% confidence intervals from the log times of a few visits. `noise` is the spread assumed for a single visit.

#include "tuner/bandit/bandit.hpp"
#include "tuner/search/search.hpp"

namespace gputune::searching {

/// `margin` is a logarithm.
Interval around(double value, double margin);
/// The margin of a Student's t interval, as a logarithm.
double margin_of(const ArmRecord& arm, double noise);
/// Welch's interval for the first arm's cost over the second's.
Interval ratio_interval(const ArmRecord& first, const ArmRecord& second, double noise);

} // namespace gputune::searching
