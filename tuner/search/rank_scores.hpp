#pragma once

#include <cstddef>
#include <vector>

namespace gputune::searching {

/// What a model is trained on.
struct RankScores {
    std::vector<std::size_t> chosen; ///< Positions in the values, the best first.
    std::vector<float> targets;      ///< One for each of those.
};

/// Scores each value by its rank, so that neither the unit nor the slowness of the worst matters. The scores average 1,
/// and spread out the best the more, the nearer `flatness` is to 0. Infinity marks a failure. Of more than `most`
/// values, the best and a spread of the others are kept.
RankScores rank_scores(const std::vector<double>& values, std::size_t most, double flatness);

} // namespace gputune::searching
