#pragma once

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

} // namespace gputune::searching
