#pragma once

#include <memory>
#include <span>
#include <vector>

namespace gputune::searching {

/// Adjacent columns of a point that share their hyperparameters.
struct Feature {
    std::size_t width = 1;
    float weight = 0;         ///< What a squared difference adds to the distance, before fitting. 0 leaves it out.
    float slope = 0;          ///< The prior mean of the linear effect.
    float slope_variance = 0; ///< Its prior variance.
};

struct Prediction {
    float mean = 0;
    float deviation = 0;
};

/// A linear trend plus a Matern 3/2 process. Points lie one after another in a span, each as wide as all features.
class GaussianProcess {
public:
    /// The log weights have a normal prior with standard deviation `spread`, centred on the features' log weights.
    GaussianProcess(std::vector<Feature> features, float noise, float spread);
    GaussianProcess(GaussianProcess&&) noexcept;
    ~GaussianProcess();

    /// Moves the weights, the scale and the noise towards their most probable values.
    void fit(std::span<const float> points, std::span<const float> targets, int steps);
    /// Points beyond the last target are pending: they narrow the deviation near them and leave the mean as it is.
    void condition(std::span<const float> points, std::span<const float> targets);
    [[nodiscard]] std::vector<Prediction> predict(std::span<const float> points) const;
    /// Much cheaper than `predict`.
    [[nodiscard]] std::vector<float> means(std::span<const float> points) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace gputune::searching
