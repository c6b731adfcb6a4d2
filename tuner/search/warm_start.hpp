#pragma once

#include "tuner/search/encoder.hpp"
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

/// Models of related jobs. Each one's prediction becomes a feature, whose slope the new trials decide: a history that
/// does not predict them stops counting.
class WarmStart {
public:
    WarmStart(const Space& space, const Encoder& encoder, const std::vector<History>& histories,
              const SearchSettings& settings);

    /// One feature for each model.
    [[nodiscard]] const std::vector<Feature>& features() const { return features_; }
    [[nodiscard]] std::size_t size() const { return models_.size(); }
    /// One model's prediction for each encoded point, centred on 0.
    [[nodiscard]] std::vector<float> predict(std::size_t model, std::span<const float> points) const;
    /// The best valid row of each of the closest histories.
    [[nodiscard]] const std::vector<Row>& history_winners() const { return favourites_; }

private:
    std::vector<Feature> features_;
    std::vector<GaussianProcess> models_;
    std::vector<Row> favourites_;
};

} // namespace gputune::searching
