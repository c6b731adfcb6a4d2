#include "tool/tune/overall.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace gputune {
namespace {

/// Of those that are valid on all cases and known to fail on none: each case's best few, and the few that lose least
/// at their worst.
std::vector<Config> contenders_for_all(const std::vector<Tuning>& tunings) {
    constexpr std::size_t from_each_ranking = 3;
    constexpr double assumed_where_untried = 2;
    struct Record {
        Config config;
        std::vector<double> ratios; ///< To each case's winner.
        bool failed = false;
    };
    std::map<std::string, Record> records;
    for (std::size_t index = 0; index < tunings.size(); ++index) {
        const Standing& best = *tunings[index].result.best;
        for (const Trial* trial : latest_trials(tunings[index])) {
            Record& record = records[to_string(trial->config)];
            record.config = trial->config;
            record.failed = record.failed || trial->status != Status::ok;
            record.ratios.resize(tunings.size(), assumed_where_untried);
            record.ratios[index] = trial->config == best.config ? 0 : trial->score / best.score;
        }
    }
    std::vector<const Record*> usable;
    for (const auto& [text, record] : records) {
        const Config& config = record.config;
        if (!record.failed &&
            std::ranges::all_of(tunings, [&](const Tuning& tuning) { return tuning.space.holds(config); })) {
            usable.push_back(&record);
        }
    }
    std::vector<Config> contenders;
    const auto take_best_by = [&](const std::function<double(const Record*)>& ratio) {
        std::ranges::stable_sort(usable, {}, ratio);
        for (std::size_t rank = 0; rank < std::min(usable.size(), from_each_ranking); ++rank) {
            if (std::ranges::find(contenders, usable[rank]->config) == contenders.end()) {
                contenders.push_back(usable[rank]->config);
            }
        }
    };
    for (std::size_t index = 0; index < tunings.size(); ++index) {
        take_best_by([&](const Record* record) { return record->ratios[index]; });
    }
    take_best_by([](const Record* record) { return *std::ranges::max_element(record->ratios); });
    return contenders;
}

/// What each contender loses to the winner, or nothing for one that fails.
std::vector<std::optional<Overall::OnCase>> race_on_case(Evaluator& evaluator, std::vector<Config> field,
                                                         const Config& winner) {
    constexpr int rounds = 3;
    const std::size_t contenders = field.size();
    const auto winner_index = static_cast<std::size_t>(std::ranges::find(field, winner) - field.begin());
    if (winner_index == contenders) {
        field.push_back(winner);
    }
    std::vector<std::vector<double>> scores(field.size());
    std::vector<std::vector<double>> times(field.size());
    std::set<std::size_t> failed;
    for (int round = 0; round < rounds; ++round) {
        std::size_t pending = 0;
        for (std::size_t index = 0; index < field.size(); ++index) {
            if (!failed.contains(index)) {
                evaluator.submit({.config = field[index], .fresh = true, .device = 0});
                ++pending;
            }
        }
        for (; pending > 0; --pending) {
            const Trial trial = evaluator.next();
            const auto index = static_cast<std::size_t>(std::ranges::find(field, trial.config) - field.begin());
            if (trial.status != Status::ok) {
                failed.insert(index);
            }
            scores[index].push_back(trial.score);
            times[index].push_back(trial.time_ms);
        }
    }
    std::vector<std::optional<Overall::OnCase>> outcomes(contenders);
    for (std::size_t index = 0; index < contenders; ++index) {
        if (!failed.contains(index) && !failed.contains(winner_index)) {
            outcomes[index] = {median(times[index]), median(scores[index]) / median(scores[winner_index]) - 1};
        }
    }
    return outcomes;
}

} // namespace

std::optional<Overall> find_overall(const std::vector<Tuning>& tunings, const WithEvaluator& with_evaluator) {
    if (!std::ranges::all_of(tunings, [](const Tuning& tuning) { return tuning.result.best.has_value(); })) {
        return std::nullopt;
    }
    std::vector<Overall> field;
    for (Config& config : contenders_for_all(tunings)) {
        field.push_back({std::move(config)});
    }
    for (std::size_t index = 0; index < tunings.size() && !field.empty(); ++index) {
        std::vector<Config> configs(field.size());
        std::ranges::transform(field, configs.begin(), &Overall::config);
        with_evaluator(index, [&](Evaluator& evaluator) {
            const auto outcomes = race_on_case(evaluator, configs, tunings[index].result.best->config);
            for (std::size_t contender = 0; contender < field.size(); ++contender) {
                if (outcomes[contender]) {
                    field[contender].cases.push_back(*outcomes[contender]);
                }
            }
        });
        std::erase_if(field, [&](const Overall& contender) { return contender.cases.size() <= index; });
    }
    const auto best = std::ranges::min_element(field, {}, [](const Overall& contender) {
        double total = 0;
        for (const Overall::OnCase& outcome : contender.cases) {
            total += std::log1p(outcome.loss);
        }
        return total;
    });
    return best == field.end() ? std::nullopt : std::optional(*best);
}

} // namespace gputune
