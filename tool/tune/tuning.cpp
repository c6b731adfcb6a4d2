#include "tool/tune/tuning.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "tool/tune/progress_display.hpp"

#include <algorithm>
#include <map>

namespace gputune {
namespace {

Estimate to_estimate(const Interval& interval) {
    return {interval.value, interval.low, interval.high};
}

std::optional<Winner> winner_of(const Tuning& tuning) {
    const SearchResult& result = tuning.result;
    if (!result.best) {
        return std::nullopt;
    }
    Winner winner{result.best->config, to_estimate(result.best->time_ms), result.best->score, result.best->steps,
                  tuning.default_config};
    if (result.baseline) {
        winner.default_ms = result.baseline->time_ms.value;
    }
    if (result.speedup) {
        winner.speedup = to_estimate(*result.speedup);
    }
    for (const Standing& tie : result.ties) {
        winner.ties.push_back(tie.config);
    }
    return winner;
}

/// Ends a search of a source that no configuration can compile, long before the space is exhausted.
class BrokenSourceAlarm {
public:
    void watch(const Trial& trial) {
        if (trial.status == Status::limits || !armed_) {
            return;
        }
        // A static_assert or an #error is how a source rules configurations out, and may rule out most of them.
        const bool deliberate =
            trial.reason.find("static assert") != std::string::npos || trial.reason.find("#error") != std::string::npos;
        armed_ = trial.status == Status::compile && !deliberate && (repeats_ == 0 || trial.reason == reason_);
        reason_ = trial.reason;
        constexpr int enough = 12;
        if (armed_ && !trial.reused && ++repeats_ == enough) {
            throw NegativeAnswer("{} configurations in a row fail to compile in the same way, and none works:\n{}",
                                 enough, reason_);
        }
    }

private:
    bool armed_ = true;
    int repeats_ = 0;
    std::string reason_;
};

} // namespace

void run_search(Tuning& tuning, const Store& store, Evaluator& evaluator, SearchProblem problem,
                const SearchOptions& options, RunSpec spec, double started_ms) {
    problem.default_config = tuning.default_config;
    problem.histories = related_histories(store, tuning.context);
    if (!tuning.crew.tag.empty()) {
        problem.more_histories = [&] { return related_histories(store, tuning.context); };
    }
    if (const auto earlier = stored_winner(store, tuning.context)) {
        problem.earlier_winner = earlier->config;
    }
    spec.strategy = strategy_names.at(static_cast<std::size_t>(options.strategy));
    spec.seed = options.seed;
    spec.parameters = tuning.space.parameters();
    spec.space = tuning.space.count();
    Run run(store, tuning.context, spec);

    const bool live = tuning.context.device.kind != DeviceKind::replay;
    ProgressDisplay display(tuning.title, tuning.space, tuning.crew.tag);
    BrokenSourceAlarm alarm;
    const auto listen = [&](const Trial& trial, const Progress& progress) {
        if (progress.phase != Phase::reuse) {
            run.add(trial, progress.elapsed_ms);
        }
        tuning.entries.push_back({trial, progress.phase, progress.leader, started_ms + progress.elapsed_ms});
        display.show(trial, progress);
        if (live) {
            alarm.watch(trial);
        }
    };
    try {
        tuning.result = search(tuning.space, evaluator, problem, options, listen);
    } catch (const Interrupted&) {
        throw Interrupted("interrupted; the store has the {} that finished, and the same command goes on from there",
                          count_of(latest_trials(tuning).size(), "trial"));
    }
    run.finish(stop_reason_names.at(static_cast<std::size_t>(tuning.result.stop)), winner_of(tuning));
}

const Trial* verified_winner(const Tuning& tuning) {
    const auto found = std::find_if(tuning.entries.rbegin(), tuning.entries.rend(), [&](const Tuning::Entry& entry) {
        return tuning.result.best && entry.trial.draws > 0 && entry.trial.config == tuning.result.best->config;
    });
    return found == tuning.entries.rend() ? nullptr : &found->trial;
}

std::vector<const Trial*> latest_trials(const Tuning& tuning) {
    std::map<std::string, std::size_t> positions;
    std::vector<const Trial*> trials;
    for (const Tuning::Entry& entry : tuning.entries) {
        const auto [position, is_new] = positions.emplace(to_string(entry.trial.config), trials.size());
        (is_new ? trials.emplace_back() : trials[position->second]) = &entry.trial;
    }
    return trials;
}

} // namespace gputune
