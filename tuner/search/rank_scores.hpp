#pragma once

#include <cstddef>
#include <vector>

namespace gputune::searching {

/// What a model is trained on.
struct RankScores {
    std::vector<std::size_t> chosen; ///< Positions in the values, the best first.
    std::vector<float> targets;      ///< One for each of those.
};

/// Scores each value by -log(rank / count), which spreads out the best and flattens the rest, whatever the unit and
/// however slow the worst are. Infinity marks a failure. Of more than `most`, it keeps the best and a spread of others.
RankScores rank_scores(const std::vector<double>& values, std::size_t most);

} // namespace gputune::searching
