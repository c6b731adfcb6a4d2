#include "tuner/engine/tune/tune.hpp"

#include "profiler/client/job_evaluator.hpp"
#include "tuner/engine/profile/job_profile.hpp"
#include "tuner/engine/run/streams.hpp"
#include "tuner/engine/selection.hpp"
#include "tuner/engine/tune/stored_search.hpp"

#include <algorithm>
#include <cmath>
#include <future>

namespace gputune {
namespace {

/// Tunes each case of a job in turn, on a group of identical devices.
class GroupTuner {
public:
    GroupTuner(const cluster::DevicePool::Group& group, bool is_alone, TuneRequest request,
               const Environment& environment)
        : request_(std::move(request)), environment_(environment), store_(Store::open_to_write(environment.store)),
          device_(group.front().executor->info()) {
        for (const cluster::DevicePool::Unit& unit : group) {
            executors_.push_back(unit.executor.get());
            workers_.push_back({unit.name});
        }
        tag_ = is_alone ? ""
                        : group.front().name + (group.size() > 1 ? fmt::format(" and {} more", group.size() - 1) : "");
        lead_ = cluster::first_working(executors_);
        for (Parameter& parameter : device_.parameters) {
            parameter.values.resize(request_.job_parameters_only ? 1 : parameter.values.size());
        }
    }

    JobTuning run(const Job& job) {
        const std::vector<BoundJob> cases = bind_job(job, device_);
        commit_ = git_commit_of(job.path);
        if (request_.options.budget_ms) {
            *request_.options.budget_ms /= static_cast<double>(cases.size());
        }
        JobProfiler profiler(*lead_, store_, environment_);
        JobTuning tuned;
        // Each case warm-starts from the earlier cases in the store.
        for (const BoundJob& one : cases) {
            const JobCase job_case(with_useful_streams(one, *lead_, device_), device_);
            Tuning& tuning = tuned.cases.emplace_back(search_case(job_case));
            tuning.truth = job_case.verifier->truth();
            tuning.notes = findings_of(tuning, job_case);
            if (one.tunes_streams && tuning.result.best) {
                std::ranges::copy(record_streams(store_, *lead_, job_case, tuning.result.best->config),
                                  std::back_inserter(tuning.notes));
            }
            if (request_.give_verdicts) {
                add_verdicts(tuning, job_case, profiler);
            }
            request_.finished(tuning);
        }
        if (cases.size() > 1) {
            tuned.overall = find_overall(tuned.cases, cases, executors_, store_, environment_);
        }
        return tuned;
    }

private:
    [[nodiscard]] SearchProblem problem_of(const JobCase& job_case) const {
        const auto shape_of = [&job_case](const Config& config) -> std::optional<LaunchShape> {
            try {
                const std::vector<Launch> launches = job_case.resolver.resolve_without_data(config).launches;
                return launches.empty() ? std::nullopt
                                        : std::optional(LaunchShape{launches[0].grid, launches[0].block});
            } catch (const InputError&) {
                return std::nullopt;
            }
        };
        SearchProblem problem{.earlier = reusable_trials(store_, job_case.context, environment_.launch_timeout_ms),
                              .shape_of = shape_of,
                              .disturbed = device_.kind == DeviceKind::cpu,
                              .warp_size = device_.warp_size,
                              .multiprocessors = device_.sms,
                              .devices = executors_.size()};
        if (default_output_changed(problem.earlier, job_case, store_, *lead_)) {
            environment_.notify(
                "The stored trials were verified against a default that computes something else, and are not reused.");
            retire_context(store_, job_case.context);
            problem.earlier.clear();
        }
        return problem;
    }

    Tuning search_case(const JobCase& job_case) {
        TuneRequest request = request_;
        if (SearchOptions& options = request.options; !options.trials && !options.budget_ms) {
            const BudgetSpec& budget = job_case.job().budget;
            if (budget.trials || budget.share) {
                const double share = std::ceil(budget.share.value_or(1) * job_case.space.count());
                options.trials = static_cast<std::size_t>(std::min(budget.trials.value_or(share), share));
            }
            options.budget_ms = budget.seconds ? std::optional(*budget.seconds * 1000) : std::nullopt;
        }
        request.started = [&](const Tuning& tuning) -> TrialListener {
            return [&, report = request_.started(tuning)](const Trial& trial, const Progress& progress) {
                withdraw_from_lock(job_case, trial, environment_);
                report ? report(trial, progress) : void();
            };
        };
        RunSpec spec = job_case.run_spec(environment_);
        spec.commit = commit_;
        // Generate the data while the first configurations compile. If that fails, their visits get the same error.
        [[maybe_unused]] const auto data = std::async(
            std::launch::async, [&] { return job_case.resolver.resolve(job_case.default_config).buffers.size(); });
        share_withdrawals(job_case, store_, environment_);
        SearchProblem problem = problem_of(job_case);
        const double started_ms = request.clock.elapsed_ms();
        JobEvaluator evaluator(*job_case.verifier, executors_, problem.earlier);
        Tuning tuning{job_case.context, job_case.space, job_case.default_config, workers_, tag_};
        run_search(tuning, store_, evaluator, std::move(problem), request, spec, started_ms,
                   [&] { record_job(job_case, store_, environment_); });
        return tuning;
    }

    static void add_verdicts(Tuning& tuning, const JobCase& job_case, JobProfiler& profiler) {
        const SearchResult& result = tuning.result;
        try {
            if (result.baseline) {
                tuning.default_verdicts = profiler.verdicts(job_case, result.baseline->config, "default");
            }
            if (result.best) {
                tuning.best_verdicts = profiler.verdicts(job_case, result.best->config, "tuned");
            }
        } catch (const NegativeAnswer& failure) {
            tuning.notes.push_back(fmt::format("There is no verdict, since profiling failed: {}", failure.what()));
        } catch (const ExecutorLost& loss) {
            tuning.notes.push_back(fmt::format("There is no verdict: {}", loss.what()));
        }
    }

    TuneRequest request_;
    const Environment& environment_;
    Store store_;
    DeviceInfo device_;
    std::vector<Executor*> executors_;
    std::unique_ptr<Executor> lead_; ///< For work that needs only one device.
    std::vector<WorkerShare> workers_;
    std::string tag_;
    std::string commit_;
};

} // namespace

TuneResult tune_job(const Job& job, const cluster::DevicePool& pool, const TuneRequest& request,
                    const Environment& environment) {
    const bool one_kind = pool.groups.size() == 1;
    std::vector<std::future<JobTuning>> searches;
    searches.reserve(pool.groups.size());
    for (const cluster::DevicePool::Group& group : pool.groups) {
        searches.push_back(std::async(one_kind ? std::launch::deferred : std::launch::async,
                                      [&] { return GroupTuner(group, one_kind, request, environment).run(job); }));
    }
    TuneResult tuned;
    for (std::future<JobTuning>& search : searches) {
        try {
            tuned.kinds.push_back(search.get());
        } catch (const std::exception& error) {
            if (!tuned.failure) {
                tuned.failure = std::current_exception();
            } else {
                environment.notify(error.what());
            }
        }
    }
    return tuned;
}

Tuning tune_recording(const fs::path& path, cluster::Coordinator* coordinator, const TuneRequest& request,
                      const Environment& environment) {
    const Store store = Store::open_to_write(environment.store);
    const auto members = coordinator != nullptr ? coordinator->gather() : std::vector<cluster::Coordinator::Member>{};
    const Recording recording = read_recording(path);
    std::ranges::for_each(recording.device.notes, environment.notify);
    Tuning tuning{{.job = recording.kernel,
                   .fingerprint = recording.fingerprint,
                   .kernels = {recording.kernel},
                   .device = recording.device},
                  Space(recording.configs())};
    for (const cluster::Coordinator::Member& member : members) {
        tuning.workers.push_back({member.name});
    }
    const Player on_rank = [&](std::size_t worker, const RecordedRow& row, std::size_t launched,
                               const Sampling& sampling) {
        return coordinator->ask_any(members.at(worker).rank, {row, launched, sampling});
    };
    Replay replay(recording, members.size(), members.empty() ? Player() : on_rank);
    run_search(tuning, store, replay, {.earlier = reusable_trials(store, tuning.context)}, request, {}, 0);
    request.finished(tuning);
    return tuning;
}

} // namespace gputune
