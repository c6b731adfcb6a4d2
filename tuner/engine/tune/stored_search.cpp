#include "tuner/engine/tune/stored_search.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include "tuner/engine/selection.hpp"
#include <algorithm>
#include <map>

namespace gputune {
namespace {

/// Stops a search early when the source fails to compile in every configuration.
class BrokenSourceAlarm {
public:
    void watch(const Trial& trial) {
        if (trial.status == Status::limits || !armed_) {
            return;
        }
        // A static_assert or an #error is how a source rules configurations out, and may rule out most of them.
        armed_ = trial.status == Status::compile && trial.cause != Cause::rejected_by_source &&
                 (repeats_ == 0 || trial.reason == reason_);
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
                const TuneRequest& request, RunSpec spec, double started_ms, const std::function<void()>& stored) {
    const SearchOptions& options = request.options;
    problem.default_config = tuning.default_config;
    problem.histories = related_histories(store, tuning.context);
    if (!tuning.tag.empty()) {
        problem.more_histories = [&] { return related_histories(store, tuning.context); };
    }
    if (const auto earlier = latest_winner(store, tuning.context)) {
        problem.earlier_winner = earlier->config;
    }
    spec.strategy = strategy_names.at(static_cast<std::size_t>(options.strategy));
    spec.seed = options.seed;
    spec.parameters = tuning.space.parameters();
    spec.space = tuning.space.count();
    Run run(store, tuning.context, spec);
    stored();

    const bool live = tuning.context.device.kind != DeviceKind::replay;
    const TrialListener report = request.started(tuning);
    BrokenSourceAlarm alarm;
    const auto listen = [&](const Trial& trial, const Progress& progress) {
        if (progress.phase != Phase::reuse) {
            run.add(trial, progress.elapsed_ms);
        }
        tuning.entries.push_back({trial, progress.phase, progress.leader, started_ms + progress.elapsed_ms});
        // A duplicate carries the number of the device that timed its original, perhaps in another run.
        if (!trial.reused && trial.device < tuning.workers.size()) {
            ++tuning.workers[trial.device].visits;
        }
        if (report) {
            report(trial, progress);
        }
        if (live) {
            alarm.watch(trial);
        }
    };
    try {
        tuning.result = search(tuning.space, evaluator, problem, options, listen);
    } catch (const Interrupted&) {
        throw Interrupted("interrupted; the store has the {} that finished, and the same command goes on from there",
                          count_of(tuning.latest_trials().size(), "trial"));
    }
    run.finish(stop_reason_names.at(static_cast<std::size_t>(tuning.result.stop)), tuning.result.best);
    for (std::size_t worker = 0; worker < std::min(tuning.workers.size(), tuning.result.device_bias.size()); ++worker) {
        tuning.workers[worker].bias = tuning.result.device_bias[worker];
    }
}

const Trial* Tuning::verified_winner() const {
    const auto found = std::find_if(entries.rbegin(), entries.rend(), [&](const Entry& entry) {
        return result.best && entry.trial.draws > 0 && entry.trial.config == result.best->config;
    });
    return found == entries.rend() ? nullptr : &found->trial;
}

std::vector<const Trial*> Tuning::latest_trials() const {
    std::map<std::string, std::size_t> positions;
    std::vector<const Trial*> trials;
    for (const Entry& entry : entries) {
        const auto [position, is_new] = positions.emplace(to_string(entry.trial.config), trials.size());
        (is_new ? trials.emplace_back() : trials[position->second]) = &entry.trial;
    }
    return trials;
}

} // namespace gputune
