#pragma once

// The last part of a search. The leader's own samples are biased low, since they are why it leads, so the leaders and
// the default are timed afresh and interleaved. Every figure of the result comes from these visits.

#include "tuner/bandit/bandit.hpp"
#include "tuner/search/search.hpp"
#include "tuner/search/session.hpp"

namespace gputune::searching {

// 95% confidence intervals from the log times of a few visits. `noise` is the spread assumed for a single visit.

/// `margin` is a logarithm.
Interval around(double value, double margin);
/// The margin of a Student's t interval, as a logarithm.
double margin_of(const ArmRecord& arm, double noise);
/// Welch's interval for the first arm's cost over the second's.
Interval ratio_interval(const ArmRecord& first, const ArmRecord& second, double noise);

/// How much of a progress bar the race gets.
constexpr double race_fraction = 0.05;

/// The time to reserve from the budget for the race. The observations must have a leader.
double expected_race_ms(const Session& session);

/// Sets `best`, `baseline`, `ranking` and `kept_earlier_winner`.
SearchResult race(Session& session);

} // namespace gputune::searching
