#pragma once

#include "tuner/search/encoder.hpp"
#include "tuner/search/observations.hpp"
#include <span>
#include <vector>

namespace gputune::searching {

/// Bayesian linear regression, one observation at a time. Unlike a Gaussian process it extrapolates, which suits the
/// logarithms of compile times and register counts.
class LinearModel {
public:
    /// Only the first `width` values of a point are read. The variances are relative to that of the noise.
    LinearModel(std::size_t width, double slope_variance);

    void add(std::span<const float> point, double target);
    /// Keeps the slopes, for observations that come on another scale.
    void forget_intercept() { covariance_.back() += unknown_variance; }
    [[nodiscard]] double predict(std::span<const float> point) const;
    [[nodiscard]] std::size_t observations() const { return observations_; }

private:
    static constexpr double unknown_variance = 1e6;

    std::vector<double> coefficients_; ///< The intercept comes last.
    std::vector<double> covariance_;
    std::size_t observations_ = 0;
};

/// Predicts a configuration's cost and register use from the compiles so far. Points come from the Encoder.
class ResourceModel {
public:
    /// The closest history shows which configurations are expensive, though not their absolute cost here.
    ResourceModel(const Space& space, const Encoder& encoder, const std::vector<History>& histories,
                  std::size_t compilers);

    void add(std::span<const float> point, const Entry& entry);
    /// The logarithm of a trial's time, up to a constant.
    [[nodiscard]] double cost(std::span<const float> point) const { return cost_.predict(point); }
    /// The log ratio of the registers that a thread needs to its limit; 0 when they fit.
    [[nodiscard]] float overflow(std::span<const float> point) const;

private:
    void add_cost(std::span<const float> point, double compile_ms, double launch_ms);

    const Encoder& encoder_;
    double compilers_;
    LinearModel cost_;
    LinearModel registers_;
};

} // namespace gputune::searching
