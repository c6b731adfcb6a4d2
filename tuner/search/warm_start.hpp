#pragma once

#include "tuner/search/encoder.hpp"

namespace gputune::searching {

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
    [[nodiscard]] const std::vector<Row>& favourites() const { return favourites_; }

private:
    std::vector<Feature> features_;
    std::vector<GaussianProcess> models_;
    std::vector<Row> favourites_;
};

} // namespace gputune::searching
