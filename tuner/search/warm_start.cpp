#include "tuner/search/warm_start.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gputune::searching {
namespace {

constexpr std::size_t most_models = 3;
constexpr std::size_t most_history_points = 100;
constexpr double history_weight = 0.2;
/// A shorter history contributes only its best row.
constexpr std::size_t fewest_history_points = 8;

/// The history's configuration in this space. A parameter that is new since then takes its value in `filler`.
std::optional<Row> translate(const Space& space, const Config& config, Config filler) {
    bool related = false;
    for (Setting& setting : filler) {
        if (const Value* value = find_setting(config, setting.name)) {
            setting.value = *value;
            related = true;
        }
    }
    return related ? space.row_of(filler) : std::nullopt;
}

/// The mean logarithm of each row's scores; infinity if it ever failed.
std::map<Row, double> outcomes_of(const Space& space, const History& history) {
    const Config filler = space.config(space.first());
    std::map<Row, double> outcomes;
    std::map<Row, int> visits;
    for (const Trial& trial : history) {
        if (const std::optional<Row> row = translate(space, trial.config, filler)) {
            const bool worked = trial.status == Status::ok && trial.score > 0;
            outcomes[*row] += worked ? std::log(trial.score) : INFINITY;
            ++visits[*row];
        }
    }
    for (auto& [row, outcome] : outcomes) {
        outcome /= visits[row];
    }
    return outcomes;
}

} // namespace

RankScores rank_scores(const std::vector<double>& values, std::size_t most, double flatness) {
    const std::size_t count = values.size();
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return values[index]; });

    std::vector<float> scores(count);
    for (std::size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[order[end]] == values[order[first]]) {
            ++end;
        }
        const double rank = std::isinf(values[order[first]]) ? count : (first + 1 + end) / 2.0;
        const double score = (1 + flatness) * (1 - std::pow(rank / (count + 1), flatness)) / flatness;
        std::fill_n(&scores[first], end - first, static_cast<float>(score));
    }

    RankScores result;
    const std::size_t kept = std::min(count, most);
    const std::size_t head = kept / 2;
    for (std::size_t slot = 0; slot < kept; ++slot) {
        const std::size_t place = slot < head ? slot : head + (slot - head) * (count - head) / (kept - head);
        result.chosen.push_back(order[place]);
        result.targets.push_back(scores[place]);
    }
    return result;
}

WarmStart::WarmStart(const Space& space, const Encoder& encoder, const std::vector<History>& histories,
                     const SearchSettings& settings) {
    for (const History& history : histories) {
        if (models_.size() == most_models) {
            break;
        }
        std::vector<Row> rows;
        std::vector<double> values;
        for (const auto& [row, outcome] : outcomes_of(space, history)) {
            rows.push_back(row);
            values.push_back(outcome);
        }
        // Use plain ranks: the order among the best few seldom carries over.
        const RankScores scores = rank_scores(values, most_history_points, 1);
        const auto best = std::ranges::find_if(
            scores.chosen, [&](std::size_t index) { return std::isfinite(values[index]) && space.valid(rows[index]); });
        if (best == scores.chosen.end()) {
            continue;
        }
        if (favourites_.size() < most_models) {
            favourites_.push_back(rows[*best]);
        }
        if (rows.size() < fewest_history_points) {
            continue;
        }
        std::vector<float> points;
        for (const std::size_t index : scores.chosen) {
            encoder.encode(rows[index], points);
        }
        GaussianProcess& model = models_.emplace_back(encoder.features(), 2 * settings.noise, settings.weight_spread);
        model.fit(points, scores.targets, 5);
        model.condition(points, scores.targets);
    }
    const auto count = static_cast<double>(models_.size());
    features_.assign(models_.size(), {.weight = static_cast<float>(history_weight / count),
                                      .slope = static_cast<float>(settings.history_trust / count),
                                      .slope_variance = static_cast<float>(settings.history_doubt / count)});
}

std::vector<float> WarmStart::predict(std::size_t model, std::span<const float> points) const {
    std::vector<float> means = models_[model].means(points);
    for (float& mean : means) {
        mean -= 1;
    }
    return means;
}

} // namespace gputune::searching
