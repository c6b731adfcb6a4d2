#include "tuner/engine/report/report.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gputune {
namespace {

struct Factor {
    std::map<Value, std::size_t> levels;
    std::vector<std::size_t> level_of; ///< For each observation.
    std::vector<double> effects;       ///< For each level.
};

std::map<std::string, Factor> varying_factors(const std::vector<TimedConfig>& observations) {
    std::map<std::string, Factor> factors;
    for (const TimedConfig& observation : observations) {
        for (const Setting& setting : *observation.config) {
            Factor& factor = factors[setting.name];
            factor.level_of.push_back(factor.levels.try_emplace(setting.value, factor.levels.size()).first->second);
        }
    }
    std::erase_if(factors, [&](const auto& named) {
        return named.second.levels.size() < 2 || named.second.level_of.size() != observations.size();
    });
    return factors;
}

/// One step of backfitting. Each level's mean is shrunk, so that a value seen once cannot absorb that trial's noise.
void refit(Factor& factor, std::vector<double>& residuals) {
    constexpr double prior_weight = 1;
    factor.effects.resize(factor.levels.size());
    std::vector<double> sums(factor.levels.size());
    std::vector<double> weights(factor.levels.size(), prior_weight);
    for (std::size_t index = 0; index < residuals.size(); ++index) {
        const std::size_t level = factor.level_of[index];
        residuals[index] += factor.effects[level];
        sums[level] += residuals[index];
        weights[level] += 1;
    }
    std::ranges::transform(sums, weights, factor.effects.begin(), std::divides());
    for (std::size_t index = 0; index < residuals.size(); ++index) {
        residuals[index] -= factor.effects[factor.level_of[index]];
    }
}

void centre(std::vector<double>& values) {
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    for (double& value : values) {
        value -= mean;
    }
}

} // namespace

std::vector<Importance> parameter_importance(const std::vector<TimedConfig>& observations) {
    std::map<std::string, Factor> factors = varying_factors(observations);
    std::vector<double> residuals;
    std::ranges::transform(observations, std::back_inserter(residuals),
                           [](const TimedConfig& observation) { return std::log(observation.time_ms); });
    constexpr int rounds = 25;
    for (int round = 0; round < rounds; ++round) {
        centre(residuals);
        for (auto& [name, factor] : factors) {
            refit(factor, residuals);
        }
    }

    // Each value counts equally, however seldom the search came back to it.
    std::vector<Importance> shares;
    double total = 0;
    for (auto& [name, factor] : factors) {
        centre(factor.effects);
        const double squares =
            std::inner_product(factor.effects.begin(), factor.effects.end(), factor.effects.begin(), 0.0);
        shares.push_back({name, squares / static_cast<double>(factor.effects.size())});
        total += shares.back().share;
    }
    for (Importance& importance : shares) {
        importance.share = total > 0 ? importance.share / total : 0;
    }
    std::ranges::stable_sort(shares, std::greater(), &Importance::share);
    return shares;
}

} // namespace gputune
