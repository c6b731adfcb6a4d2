#include "tuner/search/linear_model.hpp"

#include <numeric>

namespace gputune::searching {

LinearModel::LinearModel(std::size_t width, double slope_variance)
    : coefficients_(width + 1), covariance_((width + 1) * (width + 1)) {
    for (std::size_t index = 0; index <= width; ++index) {
        covariance_[index * (width + 2)] = index < width ? slope_variance : unknown_variance;
    }
}

void LinearModel::add(std::span<const float> point, double target) {
    const std::size_t size = coefficients_.size();
    const auto input = [&](std::size_t index) { return index + 1 < size ? point[index] : 1.0; };
    std::vector<double> gain(size);
    double variance = 1;
    for (std::size_t row = 0; row < size; ++row) {
        for (std::size_t column = 0; column < size; ++column) {
            gain[row] += covariance_[row * size + column] * input(column);
        }
        variance += gain[row] * input(row);
    }
    const double surprise = target - predict(point);
    for (std::size_t row = 0; row < size; ++row) {
        coefficients_[row] += gain[row] * surprise / variance;
        for (std::size_t column = 0; column < size; ++column) {
            covariance_[row * size + column] -= gain[row] * gain[column] / variance;
        }
    }
    ++observations_;
}

double LinearModel::predict(std::span<const float> point) const {
    return std::inner_product(coefficients_.begin(), coefficients_.end() - 1, point.begin(), coefficients_.back());
}

} // namespace gputune::searching
