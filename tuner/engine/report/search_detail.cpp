#include "db/encoding.hpp"
#include "tuner/engine/report/configurations.hpp"
#include "tuner/engine/report/report.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace gputune {
namespace {

double rank_of(Status status, double score) {
    return status == Status::ok ? score : std::numeric_limits<double>::infinity();
}

std::vector<FailureGroup> group_failures(const Store& store, const std::vector<ConfigSummary>& summaries) {
    constexpr std::size_t most = 12;
    struct Tally {
        std::size_t count = 0;
        RowId example = 0;
    };
    std::map<std::uint16_t, Tally> by_cause;
    for (const ConfigSummary& summary : summaries) {
        if (summary.status != Status::ok) {
            ++by_cause.try_emplace(summary.cause, Tally{0, summary.deciding_trial}).first->second.count;
        }
    }
    std::vector<std::pair<std::uint16_t, Tally>> causes(by_cause.begin(), by_cause.end());
    std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.second.count; });
    causes.resize(std::min(causes.size(), most));
    std::vector<FailureGroup> groups;
    groups.reserve(causes.size());
    for (const auto& [cause, tally] : causes) {
        groups.push_back({load_trial(store, tally.example), tally.count});
    }
    return groups;
}

/// The score that only the best `count` configurations reach.
double score_of_rank(const std::vector<ConfigSummary>& summaries, std::size_t count) {
    std::vector<double> scores;
    scores.reserve(summaries.size());
    for (const ConfigSummary& summary : summaries) {
        scores.push_back(rank_of(summary.status, summary.score));
    }
    const auto last = scores.begin() + static_cast<std::ptrdiff_t>(std::min(count, scores.size() - 1));
    std::ranges::nth_element(scores, last);
    return *last;
}

} // namespace

SearchDetail gather_detail(const Store& store, RowId context, const std::optional<Winner>& best, std::size_t most) {
    std::vector<ConfigSummary> summaries = summarise_configurations(store, context);
    if (summaries.empty()) {
        return {};
    }
    const std::size_t best_listed = most / 5;
    const double cutoff = score_of_rank(summaries, best_listed);
    const std::uint64_t last_sampled = summaries[std::min(most, summaries.size() - 1)].key;
    const std::uint64_t winner = best ? config_key(encode(best->config)) : 0;
    const std::uint64_t baseline = best ? config_key(encode(best->default_config.value_or(Config{}))) : 0;
    std::ranges::sort(summaries, {}, &ConfigSummary::first_trial);

    SearchDetail detail{.tried = summaries.size(), .failures = group_failures(store, summaries)};
    std::vector<std::size_t> sampled;
    double record = std::numeric_limits<double>::infinity();
    std::size_t records = 0;
    for (std::size_t index = 0; index < summaries.size(); ++index) {
        const ConfigSummary& summary = summaries[index];
        const double rank = rank_of(summary.status, summary.score);
        const bool sets_record = rank < record && ++records <= best_listed;
        record = std::min(record, rank);
        if (summary.key > last_sampled && !sets_record && rank >= cutoff && summary.key != winner &&
            summary.key != baseline) {
            continue;
        }
        if (summary.key <= last_sampled && summary.status == Status::ok) {
            sampled.push_back(detail.configurations.size());
        }
        Trial trial = load_trial(store, summary.deciding_trial);
        // The race measured the winner better than any one visit did.
        const bool raced = summary.key == winner && summary.status == Status::ok;
        trial.time_ms = raced ? best->time_ms.value : summary.time_ms;
        const bool timed_only = summary.score == summary.time_ms;
        trial.score = timed_only ? trial.time_ms : raced ? best->score : summary.score;
        detail.configurations.push_back({std::move(trial), index + 1, summary.visits});
    }

    std::vector<TimedConfig> observations;
    observations.reserve(sampled.size());
    for (const std::size_t index : sampled) {
        const Trial& trial = detail.configurations[index].trial;
        observations.push_back({&trial.config, trial.score > 0 ? trial.score : trial.time_ms});
    }
    detail.importance = parameter_importance(observations);
    std::ranges::stable_sort(detail.configurations, {},
                             [](const TriedConfig& tried) { return rank_of(tried.trial.status, tried.trial.score); });
    return detail;
}

} // namespace gputune
