#include "tuner/engine/tune/stored_search.hpp"

#include "profiler/client/job_evaluator.hpp"

#include "tuner/engine/selection.hpp"
#include <algorithm>
#include <cmath>
#include <map>

namespace gputune {
namespace {

/// The contenders among configurations that are valid on all cases and have failed on none: each case's best few, and
/// the few with the smallest worst-case slowdown.
std::vector<Config> contenders_for_all(const std::vector<Tuning>& tunings) {
    constexpr std::size_t from_each_ranking = 3;
    constexpr double assumed_where_untried = 2;
    struct Record {
        Config config;
        std::vector<double> ratios; ///< Relative to each case's winner.
        bool failed = false;
    };
    std::map<std::string, Record> records;
    for (std::size_t index = 0; index < tunings.size(); ++index) {
        const Candidate& best = *tunings[index].result.best;
        for (const Trial* trial : tunings[index].latest_trials()) {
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

/// Races each working contender on one case, with that case's winner in place of the default.
std::vector<Candidate> race_on_case(const JobCase& job_case, const std::string& commit, std::vector<Config> field,
                                    const Config& winner, const std::vector<Executor*>& executors, const Store& store,
                                    const Environment& environment) {
    RunSpec spec = job_case.run_spec(environment);
    spec.strategy = "overall";
    spec.commit = commit;
    Run run(store, job_case.context, spec);
    std::map<std::string, Hash> identities;
    const auto keep = [&](const Trial& trial, const Progress& progress) {
        run.add(trial, progress.elapsed_ms);
        withdraw_from_lock(job_case, trial, environment);
        identities[to_string(trial.config)] = trial.identity;
    };
    JobEvaluator evaluator(*job_case.verifier, executors);
    const SearchResult result = search(Space(field), evaluator,
                                       {.default_config = winner,
                                        .disturbed = job_case.context.device.kind == DeviceKind::cpu,
                                        .devices = executors.size(),
                                        .race_all = true},
                                       {.strategy = Strategy::exhaustive}, keep);
    run.finish(stop_reason_names.at(static_cast<std::size_t>(result.stop)), std::nullopt);

    std::vector<Candidate> raced;
    for (Config& config : field) {
        // Configurations with the same machine code race as one.
        const auto same = std::ranges::find(result.ranking, identities[to_string(config)],
                                            [&](const Candidate& one) { return identities[to_string(one.config)]; });
        if (same != result.ranking.end() && same->speedup) {
            raced.emplace_back(*same).config = std::move(config);
        }
    }
    return raced;
}

} // namespace

std::vector<Candidate> find_overall(const std::vector<Tuning>& tunings, const std::vector<BoundJob>& cases,
                                    const std::vector<Executor*>& executors, const Store& store,
                                    const Environment& environment) {
    if (!std::ranges::all_of(tunings, [](const Tuning& tuning) { return tuning.result.best.has_value(); })) {
        return {};
    }
    std::vector<Config> field = contenders_for_all(tunings);
    std::map<std::string, std::vector<Candidate>> results;
    const std::string commit = git_commit_of(cases.front().job->path);
    // Race one case at a time, since each keeps its data in memory.
    for (std::size_t index = 0; index < tunings.size() && !field.empty(); ++index) {
        const JobCase job_case(cases[index], tunings[index].context.device);
        for (const Candidate& raced : race_on_case(job_case, commit, std::exchange(field, {}),
                                                   tunings[index].result.best->config, executors, store, environment)) {
            results[to_string(field.emplace_back(raced.config))].push_back(raced);
        }
    }
    const auto best = std::ranges::max_element(field, {}, [&](const Config& config) {
        double total = 0;
        for (const Candidate& raced : results[to_string(config)]) {
            total += std::log(raced.speedup->value);
        }
        return total;
    });
    return best == field.end() ? std::vector<Candidate>{} : results[to_string(*best)];
}

} // namespace gputune
