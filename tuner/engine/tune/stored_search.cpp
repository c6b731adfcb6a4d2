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

/// Whether some trials differ only in this parameter, and all of those have the same code and launch.
bool changes_nothing(const std::string& name, const std::vector<const Trial*>& trials) {
    std::map<std::string, Hash> identities;
    bool compared = false;
    for (const Trial* trial : trials) {
        if (trial->identity.empty()) {
            continue;
        }
        Config others = trial->config;
        std::erase_if(others, [&](const Setting& setting) { return setting.name == name; });
        const auto [first, is_new] = identities.emplace(to_string(others), trial->identity);
        if (first->second != trial->identity) {
            return false;
        }
        compared = compared || !is_new;
    }
    return compared;
}

/// A failed `expect` says nothing about the default, and a configuration with a data race may pass next time.
bool disagreed_with_default(const Trial& trial) {
    return trial.cause == Cause::differs_from_reference;
}

/// A trial whose result would show that the default's output has changed. Null if none is needed or none exists.
const Trial* find_witness(const std::vector<Trial>& earlier, const JobCase& job_case) {
    std::map<std::string, const Trial*> latest;
    for (const Trial& trial : earlier) {
        latest[to_string(trial.config)] = &trial;
    }
    const auto usual = latest.find(to_string(job_case.default_config));
    if (usual != latest.end() && (usual->second->status == Status::ok || usual->second->status == Status::wrong)) {
        return disagreed_with_default(*usual->second) ? usual->second : nullptr;
    }
    for (const Status status : {Status::ok, Status::wrong}) {
        for (const auto& [text, trial] : latest) {
            if (trial->status == status && (status == Status::ok || disagreed_with_default(*trial)) &&
                job_case.space.holds(trial->config)) {
                return trial;
            }
        }
    }
    return nullptr;
}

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

std::vector<std::string> findings_of(const Tuning& tuning, const JobCase& job_case) {
    const Verifier& verifier = *job_case.verifier;
    const std::set<std::string> notes = verifier.notes();
    std::vector<std::string> findings(notes.begin(), notes.end());
    const std::vector<const Trial*> trials = tuning.latest_trials();
    for (const Parameter& parameter : verifier.resolver().job().parameters) {
        if (changes_nothing(parameter.name, trials)) {
            findings.push_back(
                fmt::format("{} changed neither the code nor the launch wherever it was the only difference, "
                            "so it cost no launches.",
                            parameter.name));
        }
    }
    const auto count = [&](Status status) { return std::ranges::count(trials, status, &Trial::status); };
    if (verifier.truth_is_a_configuration() && count(Status::ok) > 0 && count(Status::wrong) > count(Status::ok)) {
        findings.push_back(
            fmt::format("Most configurations ({} of {}) disagree with the default, which may be the wrong "
                        "one. Add an `expect` or a `reference` to settle it.",
                        count(Status::wrong), count(Status::wrong) + count(Status::ok)));
    }
    if (job_case.default_replaced) {
        findings.emplace_back(
            "The job's `default` breaks a constraint here, so the first valid configuration was used instead.");
    }
    return findings;
}

bool default_output_changed(const std::vector<Trial>& earlier, const JobCase& job_case, const Store& store,
                            Executor& executor) {
    Verifier& verifier = *job_case.verifier;
    const std::optional<Winner> winner = latest_winner(store, job_case.context);
    const bool same_default = winner && winner->default_config == job_case.default_config;
    const Trial* witness = same_default || job_case.job().reference ? nullptr : find_witness(earlier, job_case);
    if (witness == nullptr) {
        return false;
    }
    auto prepared = verifier.prepare(executor, witness->config);
    auto* request = std::get_if<MeasureRequest>(&prepared);
    if (request == nullptr || request->references.empty()) {
        return false;
    }
    request->sampling = {.max_samples = 0};
    const Reply reply = verifier.run(executor, witness->config, *request);
    const auto* fault = std::get_if<Fault>(&reply);
    return witness->status == Status::ok ? fault != nullptr && fault->status == Status::wrong : fault == nullptr;
}

} // namespace gputune
