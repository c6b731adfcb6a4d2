#include "tuner/search/gaussian_process.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using Eigen::Index;

/// The prior mean of the rank score, and its prior variance.
constexpr float level = 1;
constexpr float level_variance = 1;
/// Keeps the factorisation stable in single precision.
constexpr float least_noise = 2e-3F;

/// A hyperparameter, fitted by Rprop steps on its logarithm, which need no line search and no tuning.
struct Hyperparameter {
    Hyperparameter(float start, float spread)
        : prior(std::log(start)), precision(1 / (spread * spread)), position(prior) {}

    [[nodiscard]] float value() const { return std::exp(position); }

    void climb(float likelihood_gradient) {
        const float gradient = likelihood_gradient - (position - prior) * precision;
        const float sign = gradient > 0 ? 1.0F : -1.0F;
        step = std::clamp(step * (sign * direction < 0 ? 0.5F : 1.2F), 0.05F, 0.6F);
        direction = sign;
        position += sign * std::min(step, std::abs(gradient) / precision);
    }

    float prior;
    float precision;
    float position;
    float step = 0.25F;
    float direction = 0;
};

/// Points, one per column, scaled so that the covariance kernel needs only matrix products.
struct Scaled {
    Matrix distance;
    Matrix trend;
    Vector norms;
    Vector prior_mean;
};

/// The distances r in the Matern kernel (1 + r) exp(-r).
Matrix radii(const Scaled& left, const Scaled& right) {
    Matrix result = left.distance.transpose() * right.distance;
    for (Index column = 0; column < result.cols(); ++column) {
        auto cells = result.col(column).array();
        cells = (3 * (left.norms.array() + right.norms[column] - 2 * cells)).max(0.0F).sqrt();
    }
    return result;
}

} // namespace

struct GaussianProcess::State {
    std::vector<Feature> features;
    Index width = 0;
    std::vector<Hyperparameter> weights; ///< One for each feature; those of weight 0 are unused.
    Hyperparameter scale;
    Hyperparameter noise;

    Scaled known;
    Eigen::LLT<Matrix> factor;
    Vector coefficients;

    [[nodiscard]] Scaled scaled(std::span<const float> points) const {
        Vector slopes(width);
        std::vector<std::pair<Index, float>> in_distance;
        std::vector<std::pair<Index, float>> in_trend;
        Index column = 0;
        for (std::size_t index = 0; index < features.size(); ++index) {
            const Feature& feature = features[index];
            const float stretch = std::sqrt(weights[index].value());
            for (const Index end = column + static_cast<Index>(feature.width); column < end; ++column) {
                slopes[column] = feature.slope;
                if (feature.weight > 0) {
                    in_distance.emplace_back(column, stretch);
                }
                if (feature.slope_variance > 0) {
                    in_trend.emplace_back(column, std::sqrt(feature.slope_variance));
                }
            }
        }
        const Index count = std::ssize(points) / width;
        Scaled result{Matrix(std::ssize(in_distance), count), Matrix(std::ssize(in_trend) + 1, count), Vector(count),
                      Vector(count)};
        for (Index point = 0; point < count; ++point) {
            const Eigen::Map<const Vector> values(points.data() + point * width, width);
            const auto gather = [&](const auto& columns, float* out) {
                for (const auto& [source, stretch] : columns) {
                    *out++ = values[source] * stretch;
                }
            };
            gather(in_distance, result.distance.col(point).data());
            gather(in_trend, result.trend.col(point).data());
            result.trend(std::ssize(in_trend), point) = std::sqrt(level_variance);
            result.norms[point] = result.distance.col(point).squaredNorm();
            result.prior_mean[point] = level + values.dot(slopes);
        }
        return result;
    }

    [[nodiscard]] Matrix covariance(const Scaled& left, const Scaled& right) const {
        const Matrix radius = radii(left, right);
        Matrix result = left.trend.transpose() * right.trend;
        result.array() += scale.value() * (1 + radius.array()) * (-radius.array()).exp();
        return result;
    }

    void condition(std::span<const float> points, std::span<const float> targets) {
        known = scaled(points);
        Matrix matrix = covariance(known, known);
        float jitter = noise.value() + least_noise;
        do {
            matrix.diagonal().array() += jitter;
            jitter *= 4;
        } while (factor.compute(matrix).info() != Eigen::Success && std::isfinite(jitter));
        const Index observed = std::ssize(targets);
        coefficients = Vector::Zero(matrix.rows());
        coefficients.head(observed) =
            Eigen::Map<const Vector>(targets.data(), observed) - known.prior_mean.head(observed);
        factor.matrixL().solveInPlace(coefficients);
        // A pending point is assumed to equal the predicted mean, so its residual is zero.
        coefficients.tail(matrix.rows() - observed).setZero();
        factor.matrixU().solveInPlace(coefficients);
    }

    /// One step up the marginal likelihood of the points that were last conditioned on.
    void climb() {
        const Index count = coefficients.size();
        Matrix inverse_root = Matrix::Identity(count, count);
        factor.matrixL().solveInPlace(inverse_root);
        // Twice the derivative of the likelihood by each covariance.
        Matrix pull = inverse_root.transpose() * inverse_root;
        for (Index column = 0; column < count; ++column) {
            pull.col(column) = coefficients * coefficients[column] - pull.col(column);
        }
        noise.climb(pull.trace() * noise.value() / 2);
        const Matrix radius = radii(known, known);
        pull.array() *= scale.value() * (-radius.array()).exp();
        scale.climb((pull.array() * (1 + radius.array())).sum() / 2);

        // The sum over pairs of pull x (a - b)^2 is a quadratic form in the graph Laplacian of `pull`.
        const Vector sums = pull.colwise().sum().transpose();
        pull.diagonal() -= sums;
        const Matrix spread = known.distance * pull;
        const Vector gradients = 1.5F * (spread.array() * known.distance.array()).rowwise().sum();
        Index row = 0;
        for (std::size_t index = 0; index < features.size(); ++index) {
            if (features[index].weight > 0) {
                const auto rows = static_cast<Index>(features[index].width);
                weights[index].climb(gradients.segment(row, rows).sum());
                row += rows;
            }
        }
    }
};

GaussianProcess::GaussianProcess(std::vector<Feature> features, float noise, float spread)
    : state_(new State{
          .features = std::move(features), .scale = Hyperparameter(1, 1), .noise = Hyperparameter(noise, 1)}) {
    for (const Feature& feature : state_->features) {
        state_->width += static_cast<Index>(feature.width);
        state_->weights.emplace_back(feature.weight > 0 ? feature.weight : 1, spread);
    }
}

GaussianProcess::GaussianProcess(GaussianProcess&&) noexcept = default;
GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::fit(std::span<const float> points, std::span<const float> targets, int steps) {
    for (int step = 0; step < steps; ++step) {
        state_->condition(points, targets);
        state_->climb();
    }
}

void GaussianProcess::condition(std::span<const float> points, std::span<const float> targets) {
    state_->condition(points, targets);
}

std::vector<Prediction> GaussianProcess::predict(std::span<const float> points) const {
    const Scaled asked = state_->scaled(points);
    Matrix cross = state_->covariance(state_->known, asked);
    std::vector<Prediction> predictions(cross.cols());
    for (Index point = 0; point < cross.cols(); ++point) {
        predictions[point].mean = asked.prior_mean[point] + cross.col(point).dot(state_->coefficients);
    }
    state_->factor.matrixL().solveInPlace(cross);
    const float scale = state_->scale.value();
    for (Index point = 0; point < cross.cols(); ++point) {
        const float variance = scale + asked.trend.col(point).squaredNorm() - cross.col(point).squaredNorm();
        predictions[point].deviation = std::sqrt(std::max(variance, 1e-6F));
    }
    return predictions;
}

std::vector<float> GaussianProcess::means(std::span<const float> points) const {
    const Scaled asked = state_->scaled(points);
    const Matrix cross = state_->covariance(state_->known, asked);
    std::vector<float> means(cross.cols());
    for (Index point = 0; point < cross.cols(); ++point) {
        means[point] = asked.prior_mean[point] + cross.col(point).dot(state_->coefficients);
    }
    return means;
}

} // namespace gputune::searching
