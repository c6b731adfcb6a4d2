#include "tuner/engine/run/task_costs.hpp"

#include "db/plans.hpp"
#include "tuner/schedule/task.hpp"

#include <set>

namespace gputune {
namespace {

/// Default-configuration times are stored separately, or a device that was slow before tuning would never be retried.
Context history_context(const ChosenJob& job) {
    Context context = job.context;
    for (Hash* hash : {&context.source, &context.fingerprint}) {
        *hash = job.winner ? *hash : Hasher().add(*hash).add("untuned").finish();
    }
    return context;
}

/// A task that takes or hands over a buffer has its own data, so it is never equivalent to another.
std::vector<std::size_t> first_alike_tasks(const std::vector<TaskSpec>& tasks) {
    std::set<std::size_t> unique;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        for (const Handover& handover : tasks[task].handovers) {
            unique.insert({task, handover.from_task});
        }
    }
    std::map<std::tuple<const Job*, std::size_t, std::vector<std::string>>, std::size_t> first_by_kind;
    std::vector<std::size_t> firsts(tasks.size());
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        const TaskSpec& spec = tasks[task];
        firsts[task] =
            unique.contains(task)
                ? task
                : first_by_kind.try_emplace({spec.job.get(), spec.case_index, spec.devices}, task).first->second;
    }
    return firsts;
}

} // namespace

TaskCosts::TaskCosts(const Workload& workload, const Devices& devices, bool fresh, const Environment& environment)
    : workload_(workload), devices_(devices), environment_(environment),
      store_(Store::open_to_write(environment.store)), first_alike_(first_alike_tasks(workload.tasks)),
      costs_(workload.tasks.size(), std::vector<TaskCost>(devices.size())) {
    for (std::size_t task = 0; task < workload.tasks.size(); ++task) {
        choose_jobs(task);
    }
    for (std::size_t task = 0; task < workload.tasks.size(); ++task) {
        compile_task(task);
        for (std::size_t device = 0; device < devices.size() && !fresh; ++device) {
            costs_[task][device] = tasks_[task].variants[device] ? predict(task, device) : TaskCost{};
        }
    }
    held_.emplace(devices.executors, tasks_);
    for (std::size_t device = 0; device < devices.size(); ++device) {
        hold(device);
        for (std::size_t task = 0; task < tasks_.size(); ++task) {
            if (tasks_[task].variants[device] && costs_[task][device].basis.empty()) {
                probe(task, device);
            }
        }
    }
}

void TaskCosts::choose_jobs(std::size_t task) {
    std::vector<std::unique_ptr<ChosenJob>>& jobs = jobs_.emplace_back(devices_.size());
    if (first_alike(task) != task) {
        return;
    }
    const TaskSpec& spec = workload_.tasks[task];
    const std::vector<bool> allowed = allowed_devices(spec, devices_);
    const BoundJob bound = bind_job(*spec.job, devices_.executors.front()->info()).at(spec.case_index);
    for (std::size_t device = 0; device < devices_.size(); ++device) {
        if (Executor& executor = *devices_.executors[device]; allowed[device]) {
            jobs[device] = std::make_unique<ChosenJob>(bind_at(*spec.job, bound.constants, executor.info()), executor,
                                                       environment_);
        }
    }
}

void TaskCosts::rule_out(std::size_t task, std::size_t device, const std::string& reason) {
    jobs_[task][device].reset();
    tasks_[task].variants[device].reset();
    costs_[task][device] = {};
    const std::string what =
        fmt::format("task '{}' cannot run on {}: {}", tasks_[task].name, devices_.names[device], reason);
    if (std::ranges::all_of(jobs_[task], [](const auto& job) { return !job; })) {
        throw NegativeAnswer("{}", what);
    }
    environment_.notify("Leaving out one choice, since " + what);
}

void TaskCosts::compile_task(std::size_t task) {
    const TaskSpec& spec = workload_.tasks[task];
    auto& variants =
        tasks_.emplace_back(PortableTask{spec, std::vector<std::optional<Variant>>(devices_.size())}).variants;
    for (std::size_t device = 0; device < devices_.size(); ++device) {
        ChosenJob* job = jobs_[task][device].get();
        if (job == nullptr) {
            continue;
        }
        auto compiled = job->compile();
        if (const auto* reason = std::get_if<std::string>(&compiled)) {
            rule_out(task, device, *reason);
            continue;
        }
        Variant& variant = variants[device].emplace(std::get<Variant>(std::move(compiled)));
        if (results_.size() == task) {
            job->verify([&](MeasureRequest& request) { variant = request.variant; });
            run_unsliced(job->executor, spec, variant, results_);
            results_.push_back(variant);
        } else {
            take_handovers(spec, variant, results_);
            expect_same_outputs(variant, results_.back());
        }
    }
    results_.resize(task + 1);
}

void TaskCosts::hold(std::size_t device) {
    if (const std::optional<std::string> reason = held_->hold_all(device)) {
        for (std::size_t task = 0; task < tasks_.size(); ++task) {
            if (tasks_[task].variants[device]) {
                rule_out(task, device, *reason);
            }
        }
    }
}

TimeModel TaskCosts::model(std::size_t task, std::size_t device) const {
    const std::vector<TaskTime> stored = task_times(store_, history_context(*job(task, device)));
    std::vector<SizedTime> history;
    std::transform(stored.rbegin(), stored.rend(), std::back_inserter(history),
                   [](const TaskTime& time) { return SizedTime{time.bytes, time.kernel_ms, time.transfer_ms}; });
    return TimeModel(std::move(history));
}

TaskCost TaskCosts::predict(std::size_t task, std::size_t device) const {
    const Context context = history_context(*job(task, device));
    for (const TaskTime& time : task_times(store_, context)) {
        if (same_settings(time.constants, context.constants)) {
            return {time.kernel_ms + time.transfer_ms, "stored"};
        }
    }
    const TimeModel fitted = model(task, device);
    const double bytes = moved_bytes(*tasks_[task].variants[device]);
    const std::optional<SizedTime> time = fitted.predict(bytes);
    return time ? TaskCost{time->total_ms(), fitted.covers(bytes) ? "interpolated" : "extrapolated"} : TaskCost{};
}

void TaskCosts::probe(std::size_t task, std::size_t device) {
    constexpr int most_runs = 4;
    constexpr double enough_ms = 100;
    std::vector<SizedTime> times;
    for (double spent_ms = 0; std::ssize(times) < most_runs && spent_ms < enough_ms;
         spent_ms += times.back().total_ms()) {
        const auto outcome = held_->run(task, device, nullptr);
        if (const auto* reason = std::get_if<std::string>(&outcome)) {
            rule_out(task, device, *reason);
            hold(device);
            return;
        }
        times.push_back(std::get<SizedTime>(outcome));
    }
    if (const std::optional<std::string> mismatch = held_->find_mismatch(task, device)) {
        rule_out(task, device, *mismatch);
        return;
    }
    const SizedTime typical = typical_time(times);
    costs_[task][device] = {typical.total_ms(), "probed"};
    save(task, device, typical);
}

void TaskCosts::save(std::size_t task, std::size_t device, const SizedTime& time) const {
    save_task_time(store_, history_context(*job(task, device)), {{}, time.bytes, time.kernel_ms, time.transfer_ms});
}

PlacementProblem TaskCosts::problem() const {
    PlacementProblem problem{.free_ms = std::vector<double>(devices_.size())};
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
        TaskGroup& group = problem.groups.emplace_back(TaskGroup{tasks_[task].count, {}, tasks_[task].after});
        std::ranges::transform(costs_[first_alike(task)], std::back_inserter(group.cost_ms), &TaskCost::time_ms);
    }
    return problem;
}

} // namespace gputune
