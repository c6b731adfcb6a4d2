#include "tuner/search/resource_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputune::searching {
namespace {

/// Costs taken from a history's first, most varied trials. They are few, so that this job's own compiles outweigh them.
constexpr std::size_t borrowed_costs = 20;
constexpr std::size_t fewest_register_counts = 4;
/// The same on every architecture since sm_35.
constexpr double registers_per_thread = 255;
constexpr double registers_per_block = 65536;

} // namespace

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

ResourceModel::ResourceModel(const Space& space, const Encoder& encoder, const std::vector<History>& histories,
                             std::size_t compilers)
    : encoder_(encoder), compilers_(static_cast<double>(compilers)), cost_(encoder.magnitudes(), 4),
      registers_(encoder.magnitudes(), 16) {
    if (histories.empty()) {
        return;
    }
    for (const Trial& trial : histories.front()) {
        if (const std::optional<Row> row = space.row_of(trial.config); row && cost_.observations() < borrowed_costs) {
            std::vector<float> point;
            encoder.encode(*row, point);
            add_cost(point, trial.compile_ms, 0);
        }
    }
    cost_.forget_intercept();
}

void ResourceModel::add_cost(std::span<const float> point, double compile_ms, double launch_ms) {
    // Cached or uncompiled code says nothing about compile time.
    if (compile_ms > 0) {
        cost_.add(point, std::log(compile_ms / compilers_ + launch_ms));
    }
}

void ResourceModel::add(std::span<const float> point, const Entry& entry) {
    add_cost(point, entry.compile_ms, entry.launch_ms);
    if (entry.registers_wanted > 0) {
        registers_.add(point, std::log(entry.registers_wanted));
    }
}

float ResourceModel::overflow(std::span<const float> point) const {
    if (registers_.observations() < fewest_register_counts) {
        return 0;
    }
    const double available = std::min(registers_per_thread, registers_per_block / encoder_.threads_of(point));
    return static_cast<float>(std::clamp(registers_.predict(point) - std::log(available), 0.0, 2.0));
}

} // namespace gputune::searching
