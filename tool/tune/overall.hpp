#pragma once

#include "tool/tune/tuning.hpp"

namespace gputune {

/// The one configuration to ship for all of a job's cases.
struct Overall {
    struct OnCase {
        double time_ms = 0;
        double loss = 0; ///< Its score over that of the case's own winner, less 1, from interleaved visits.
    };

    Config config;
    std::vector<OnCase> cases;
};

/// Gives an evaluator of one case to `use`. They are made one at a time, since each holds that case's data.
using WithEvaluator = std::function<void(std::size_t case_index, const std::function<void(Evaluator&)>& use)>;

/// Verifies and times the most promising configurations on every case, and picks the lowest geometric mean.
/// Nothing when none is valid and right on all.
std::optional<Overall> find_overall(const std::vector<Tuning>& tunings, const WithEvaluator& with_evaluator);

} // namespace gputune
