#include "tuner/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gputune::searching {
namespace {

/// These bound the time of a step however long the search runs.
constexpr std::size_t most_points = 224;
constexpr std::size_t most_fitted_points = 128;
constexpr std::size_t most_cached_bytes = std::size_t{96} << 20U;
constexpr double refit_growth = 1.1;

/// The share of the exploration that a warm search begins with.
constexpr double warm_exploration = 0.1;

/// The logarithm of the mean of max(0, X), for a normal X.
double log_expected_gain(double mean, double deviation) {
    const double z = mean / deviation;
    const double log_density = -z * z / 2 - std::log(2 * std::numbers::pi) / 2;
    // Far below zero the two terms cancel, so use the asymptotic form.
    return std::log(deviation) + (z > -6 ? std::log(z * std::erfc(-z / std::numbers::sqrt2) / 2 + std::exp(log_density))
                                         : log_density - 2 * std::log(-z));
}

std::vector<Feature> all_features(const Encoder& encoder, const WarmStart& warm_start, const SearchSettings& settings) {
    std::vector<Feature> features = encoder.features();
    features.insert(features.end(), warm_start.features().begin(), warm_start.features().end());
    const auto penalty = static_cast<float>(settings.spill_penalty);
    features.push_back({.weight = penalty / 4, .slope = -penalty, .slope_variance = penalty / 4});
    return features;
}

} // namespace

Surrogate::Surrogate(const Space& space, const SearchProblem& problem, const SearchSettings& settings,
                     std::size_t compilers)
    : settings_(settings), exploration_(settings.exploration * (1 + settings.pool_exploration * std::log(compilers))),
      encoder_(space, problem, settings), warm_start_(space, encoder_, problem.histories, settings),
      width_(encoder_.width() + warm_start_.size()),
      process_(all_features(encoder_, warm_start_, settings), settings.noise, settings.weight_spread),
      resources_(space, encoder_, problem.histories, compilers) {}

Surrogate::Id Surrogate::id_of(const Row& row) {
    const auto [place, added] = ids_.try_emplace(row, rows_.size());
    if (added) {
        rows_.push_back(&place->first);
    }
    return place->second;
}

bool Surrogate::trim() {
    if (rows_.size() * (width_ * sizeof(float) + 160) < most_cached_bytes) {
        return false;
    }
    ids_.clear();
    rows_.clear();
    points_.clear();
    entry_ids_.clear();
    return true;
}

void Surrogate::encode_new_rows() {
    const std::size_t first = points_.size() / width_;
    if (first == rows_.size()) {
        return;
    }
    std::vector<float> plain;
    for (std::size_t id = first; id < rows_.size(); ++id) {
        encoder_.encode(*rows_[id], plain);
    }
    std::vector<std::vector<float>> foretold;
    foretold.reserve(warm_start_.size());
    for (std::size_t model = 0; model < warm_start_.size(); ++model) {
        foretold.push_back(warm_start_.predict(model, plain));
    }
    for (std::size_t index = 0; first + index < rows_.size(); ++index) {
        const auto point = std::span(plain).subspan(index * encoder_.width(), encoder_.width());
        points_.insert(points_.end(), point.begin(), point.end());
        for (const std::vector<float>& predictions : foretold) {
            points_.push_back(predictions[index]);
        }
    }
}

std::span<const float> Surrogate::point_of(Id id) const {
    return std::span(points_).subspan(id * width_, width_);
}

std::vector<float> Surrogate::points_of(std::span<const Id> ids) {
    encode_new_rows();
    std::vector<float> points;
    points.reserve(ids.size() * (width_ + 1));
    // Data overrides a history only near the trials, so its weight also decays as trials accumulate.
    const auto fading = static_cast<float>(1 / (1 + std::pow(entry_ids_.size() / settings_.history_span, 2)));
    for (const Id id : ids) {
        const std::span<const float> point = point_of(id);
        points.insert(points.end(), point.begin(), point.end());
        for (float& foretold : std::span(points).last(warm_start_.size())) {
            foretold *= fading;
        }
        points.push_back(resources_.overflow(point));
    }
    return points;
}

void Surrogate::learn_resources(const Observations& observations) {
    encode_new_rows();
    for (; learned_ < observations.ended().size(); ++learned_) {
        const std::size_t index = observations.ended()[learned_];
        if (const Entry& entry = observations.entries()[index]; entry.row) {
            resources_.add(point_of(entry_ids_[index]), entry);
        }
    }
}

void Surrogate::update(const Observations& observations) {
    const std::vector<Entry>& entries = observations.entries();
    while (entry_ids_.size() < entries.size()) {
        const std::optional<Row>& row = entries[entry_ids_.size()].row;
        entry_ids_.push_back(row ? id_of(*row) : 0);
    }
    learn_resources(observations);

    std::vector<Id> ended;
    std::vector<Id> pending;
    std::vector<double> values;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (entries[index].row && entries[index].ended) {
            const std::optional<std::size_t> arm = observations.working_arm(index);
            ended.push_back(entry_ids_[index]);
            values.push_back(arm ? observations.estimate(*arm).value : INFINITY);
        } else if (entries[index].row && pending.size() < most_points) {
            pending.push_back(entry_ids_[index]);
        }
    }
    const auto ids_of = [&](const RankScores& scores) {
        std::vector<Id> ids;
        ids.reserve(scores.chosen.size());
        for (const std::size_t index : scores.chosen) {
            ids.push_back(ended[index]);
        }
        return ids;
    };
    if (values.size() >= 5 && values.size() >= refit_growth * fitted_) {
        const RankScores scores = rank_scores(values, most_fitted_points, settings_.flatness);
        process_.fit(points_of(ids_of(scores)), scores.targets, values.size() > 2 * fitted_ + 8 ? 12 : 4);
        fitted_ = values.size();
    }
    const RankScores scores = rank_scores(values, most_points, settings_.flatness);
    std::vector<Id> ids = ids_of(scores);
    ranking_.clear();
    for (std::size_t place = 0; place < ids.size() && std::isfinite(values[scores.chosen[place]]); ++place) {
        ranking_.push_back(ids[place]);
    }
    best_score_ = scores.targets.empty() ? 0 : scores.targets.front();
    ids.insert(ids.end(), pending.begin(), pending.end());
    process_.condition(points_of(ids), scores.targets);
}

std::vector<float> Surrogate::bounds(std::span<const Id> ids) {
    const std::vector<Prediction> predictions = process_.predict(points_of(ids));
    const bool cold = warm_start_.size() == 0;
    const auto tried = static_cast<double>(entry_ids_.size());
    const bool opening = cold && tried < settings_.opening && !ranking_.empty();
    const double exploration =
        exploration_ * (cold ? 1 : std::min(warm_exploration + tried / settings_.history_span, 1.0));
    std::vector<float> bounds(ids.size());
    for (std::size_t index = 0; index < ids.size(); ++index) {
        const auto [mean, deviation] = predictions[index];
        const double cost = resources_.cost(point_of(ids[index]));
        bounds[index] = static_cast<float>(
            opening ? log_expected_gain(mean - best_score_, settings_.opening_deviation * deviation) - cost
                    : mean + exploration * deviation - settings_.cost_weight * cost);
    }
    return bounds;
}

} // namespace gputune::searching
