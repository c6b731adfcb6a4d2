#pragma once

#include "profiler/device/trial.hpp"

#include <limits>

namespace gputune::searching {

/// A smaller share than this does not count as a gain.
constexpr double least_gain = 0.01;

/// Ends a search that has gone long enough without a gain. It sees only the first visit of each configuration, so a
/// search that is resumed from its stored trials comes to the same answer at once.
class StopRule {
public:
    StopRule(double space_size, std::size_t compilers, double patience);

    void add(const Trial& first_visit);
    /// 1 or more when the search should stop.
    [[nodiscard]] double fraction() const;
    /// How many more trials without a gain would stop the search.
    [[nodiscard]] double trials_left() const;

private:
    [[nodiscard]] double allowance() const;

    double patience_;
    double best_ = std::numeric_limits<double>::infinity();
    double effort_ = 0;
    double effort_at_gain_ = 0;
};

} // namespace gputune::searching
