#include "tool/tune/tune_job.hpp"

#include "profiler/client/circumstances.hpp"
#include "profiler/client/job_evaluator.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/job_profile.hpp"
#include "tool/schedule/streams.hpp"
#include "tool/session/subject.hpp"
#include "tool/tune/earlier_truth.hpp"
#include "tool/tune/findings.hpp"
#include "tuner/cluster/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <future>

namespace gputune {
namespace {

SearchProblem problem_of(const Subject& subject, const Store& store, std::size_t devices) {
    const auto shape_of = [&subject](const Config& config) -> std::optional<LaunchShape> {
        try {
            const std::vector<Launch> launches = subject.resolver.resolve_without_data(config).launches;
            return launches.empty() ? std::nullopt : std::optional(LaunchShape{launches[0].grid, launches[0].block});
        } catch (const InputError&) {
            return std::nullopt;
        }
    };
    return {.earlier = reusable_trials(store, subject.context),
            .shape_of = shape_of,
            .disturbed = subject.context.device.kind == DeviceKind::cpu,
            .warp_size = subject.context.device.warp_size,
            .multiprocessors = subject.context.device.sms,
            .devices = devices};
}

DeviceInfo device_of(const std::vector<Station*>& stations, const TuneSession& session) {
    DeviceInfo device = stations.front()->info();
    for (Parameter& parameter : device.parameters) {
        parameter.values.resize(session.pin_device_parameters ? 1 : parameter.values.size());
    }
    return device;
}

void add_verdicts(Tuning& tuning, const Subject& subject, Examiner& examiner, JobProfiler& profiler) {
    const SearchResult& result = tuning.result;
    try {
        if (result.baseline) {
            tuning.default_verdicts = profiler.verdicts(subject, examiner, result.baseline->config, "default");
        }
        if (result.best) {
            tuning.best_verdicts = profiler.verdicts(subject, examiner, result.best->config, "tuned");
        }
    } catch (const NegativeAnswer& failure) {
        tuning.notes.push_back(fmt::format("There is no verdict, since profiling failed: {}", failure.what()));
    } catch (const StationLost& loss) {
        tuning.notes.push_back(fmt::format("There is no verdict: {}", loss.what()));
    }
}

Tuning tune_case(const BoundJob& job, const std::vector<Station*>& stations, Station& lead, const TuneSession& session,
                 SearchOptions options, const std::string& commit, JobProfiler& profiler) {
    const DeviceInfo device = device_of(stations, session);
    const Subject subject(with_useful_streams(job, lead, device), device);
    Tuning tuning{subject.title(), subject.context, subject.space, subject.default_config, session.crew};
    if (const BudgetSpec& budget = job.job->budget; !options.trials && !options.budget_ms) {
        if (budget.trials || budget.share) {
            const double share = std::ceil(budget.share.value_or(1) * subject.space.count());
            options.trials = static_cast<std::size_t>(std::min(budget.trials.value_or(share), share));
        }
        options.budget_ms = budget.seconds ? std::optional(*budget.seconds * 1000) : std::nullopt;
    }
    RunSpec spec{.commit = commit};
    for (const fs::path& file : subject.resolver.source_files()) {
        spec.files.emplace_back(file);
    }
    for (const Expression& constraint : job.constraints) {
        spec.constraints.push_back(constraint.text());
    }
    Examiner examiner(subject.resolver, subject.defaults());
    {
        // The data is made while the first configurations compile. What goes wrong here, their visits meet again.
        [[maybe_unused]] const auto data = std::async(
            std::launch::async, [&] { return subject.resolver.resolve(subject.default_config).buffers.size(); });
        SearchProblem problem = problem_of(subject, session.store, stations.size());
        std::erase_if(problem.earlier,
                      [&](const Trial& trial) { return failed_by_circumstance(trial, session.launch_timeout_ms); });
        if (had_another_truth(problem.earlier, subject, session.store, examiner, lead)) {
            say("The stored trials were verified against a default that computes something else, and are set aside.");
            retire_context(session.store, subject.context);
            problem.earlier.clear();
        }
        const double started_ms = session.clock.elapsed_ms();
        JobEvaluator evaluator(examiner, stations, problem.earlier);
        run_search(tuning, session.store, evaluator, std::move(problem), options, spec, started_ms);
    }
    tuning.truth = examiner.truth();
    tuning.notes = findings_of(tuning, examiner);
    if (subject.default_replaced) {
        tuning.notes.emplace_back(
            "The job's `default` breaks a constraint here, so the first valid configuration stood in for it.");
    }
    if (job.tunes_streams && tuning.result.best) {
        std::ranges::copy(record_streams(session.store, lead, subject, examiner, tuning.result.best->config),
                          std::back_inserter(tuning.notes));
    }
    if (session.give_verdicts) {
        add_verdicts(tuning, subject, examiner, profiler);
    }
    return tuning;
}

} // namespace

JobTuning tune_job(const Job& job, const std::vector<Station*>& stations, const TuneSession& session) {
    const DeviceInfo device = device_of(stations, session);
    const std::vector<BoundJob> cases = bind_job(job, device);
    const std::string commit = git_commit_of(job.path);
    SearchOptions options = session.options;
    if (options.budget_ms) {
        *options.budget_ms /= static_cast<double>(cases.size());
    }
    const std::unique_ptr<Station> lead = cluster::first_working(stations);
    JobProfiler profiler(*lead, session.store);
    JobTuning tuned;
    // Each case finds the earlier ones in the store, and starts warm from them.
    for (const BoundJob& one : cases) {
        session.finished(tuned.cases.emplace_back(tune_case(one, stations, *lead, session, options, commit, profiler)));
    }
    if (cases.size() > 1) {
        tuned.overall = find_overall(tuned.cases, [&](std::size_t index, const std::function<void(Evaluator&)>& use) {
            const Subject subject(cases[index], device);
            Examiner examiner(subject.resolver, subject.defaults());
            JobEvaluator evaluator(examiner, stations);
            use(evaluator);
        });
    }
    return tuned;
}

Tuning tune_recording(const fs::path& path, const TuneSession& session, const Player& player) {
    const Recording recording = read_recording(path);
    std::ranges::for_each(recording.device.notes, say);
    const Context context{.job = recording.kernel,
                          .fingerprint = recording.fingerprint,
                          .kernels = {recording.kernel},
                          .device = recording.device};
    Tuning tuning{recording.kernel, context, Space(recording.configs()), std::nullopt, session.crew};
    Replay replay(recording, session.crew.names.size(), player);
    run_search(tuning, session.store, replay, {.earlier = reusable_trials(session.store, context)}, session.options, {},
               0);
    session.finished(tuning);
    return tuning;
}

} // namespace gputune
