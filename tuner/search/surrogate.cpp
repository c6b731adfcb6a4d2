#include "tuner/search/surrogate.hpp"

#include "tuner/search/rank_scores.hpp"

#include <cmath>

namespace gputune::searching {
namespace {

/// These bound the time of a step however long the search runs.
constexpr std::size_t most_points = 224;
constexpr std::size_t most_fitted_points = 128;
constexpr std::size_t most_cached_bytes = std::size_t{96} << 20U;
constexpr double refit_growth = 1.1;

} // namespace

Surrogate::Surrogate(const Space& space, const SearchProblem& problem, const SearchSettings& settings,
                     std::size_t compilers)
    : settings_(settings), compilers_(static_cast<double>(compilers)), encoder_(space, problem, settings),
      warm_start_(space, encoder_, problem.histories, settings), width_(encoder_.width() + warm_start_.size()),
      process_(warm_start_.features(), settings.noise, settings.weight_spread), cost_(encoder_.magnitudes(), 4) {}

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
    points.reserve(ids.size() * width_);
    for (const Id id : ids) {
        points.insert(points.end(), point_of(id).begin(), point_of(id).end());
    }
    return points;
}

void Surrogate::learn_costs(const Ledger& ledger) {
    encode_new_rows();
    for (; costed_ < ledger.ended().size(); ++costed_) {
        const std::size_t index = ledger.ended()[costed_];
        const Entry& entry = ledger.entries()[index];
        // Code that came from the cache, or was never compiled, says nothing of what new code costs.
        if (entry.row && entry.compile_ms > 0) {
            cost_.add(point_of(entry_ids_[index]), std::log(entry.compile_ms / compilers_ + entry.launch_ms));
        }
    }
}

void Surrogate::update(const Ledger& ledger) {
    const std::vector<Entry>& entries = ledger.entries();
    while (entry_ids_.size() < entries.size()) {
        const std::optional<Row>& row = entries[entry_ids_.size()].row;
        entry_ids_.push_back(row ? id_of(*row) : 0);
    }
    learn_costs(ledger);

    std::vector<Id> ended;
    std::vector<Id> pending;
    std::vector<double> values;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (entries[index].row && entries[index].ended) {
            const std::optional<std::size_t> arm = ledger.working_arm(index);
            ended.push_back(entry_ids_[index]);
            values.push_back(arm ? ledger.estimate(*arm).value : INFINITY);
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
        const RankScores scores = rank_scores(values, most_fitted_points);
        process_.fit(points_of(ids_of(scores)), scores.targets, values.size() > 2 * fitted_ + 8 ? 12 : 4);
        fitted_ = values.size();
    }
    const RankScores scores = rank_scores(values, most_points);
    std::vector<Id> ids = ids_of(scores);
    ranking_.clear();
    for (std::size_t place = 0; place < ids.size() && std::isfinite(values[scores.chosen[place]]); ++place) {
        ranking_.push_back(ids[place]);
    }
    ids.insert(ids.end(), pending.begin(), pending.end());
    process_.condition(points_of(ids), scores.targets);
}

std::vector<float> Surrogate::bounds(std::span<const Id> ids) {
    const std::vector<Prediction> predictions = process_.predict(points_of(ids));
    std::vector<float> bounds(ids.size());
    for (std::size_t index = 0; index < ids.size(); ++index) {
        bounds[index] =
            static_cast<float>(predictions[index].mean + settings_.exploration * predictions[index].deviation -
                               settings_.thrift * cost_.predict(point_of(ids[index])));
    }
    return bounds;
}

} // namespace gputune::searching
