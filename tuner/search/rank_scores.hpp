#pragma once

#include <cstddef>
#include <vector>

namespace gputune::searching {

/// A model's training targets.
struct RankScores {
    std::vector<std::size_t> chosen; ///< Positions in the values, the best first.
    std::vector<float> targets;      ///< One for each of `chosen`.
};

/// Scores each value by its rank, so that neither the unit nor outliers matter. The scores average 1; a `flatness`
/// nearer to 0 separates the best values more. Infinity marks a failure. With more than `most` values, keeps the best
/// and a spread of the others.
RankScores rank_scores(const std::vector<double>& values, std::size_t most, double flatness);

} // namespace gputune::searching
