#include "profiler/base/process.hpp"
#include "profiler/base/statistics.hpp"
#include "tuner/engine/run/task_costs.hpp"

#include "db/plans.hpp"
#include <set>

namespace gputune {
namespace {

using TaskOnDevice = std::pair<std::size_t, std::size_t>;

class PlacedRun {
public:
    PlacedRun(const Workload& workload, const Devices& devices, const ScheduleRequest& request,
              const Environment& environment)
        : workload_(workload), devices_(devices), request_(request), environment_(environment),
          costs_(workload, devices, request.fresh, environment), problem_(costs_.problem()) {}

    PlacedResult run() {
        const Hash fingerprint = fingerprint_of_all();
        const std::vector<PlacedTask> earlier = stored_order(fingerprint);
        const Stopwatch planning;
        const Placement fastest = place_each_on_its_fastest(problem_);
        constexpr double least_search_ms = 5;
        constexpr double most_search_ms = 200;
        const Placement plan =
            place_tasks(problem_, std::clamp(fastest.end_ms / 10, least_search_ms, most_search_ms), earlier);
        Json json = {{"workload", workload_.name},
                     {"mode", "placement"},
                     {"devices", devices_.json()},
                     {"reused", !earlier.empty()},
                     {"planning_ms", planning.elapsed_ms()}};

        const Dispatched& done = result_.done = carry_out(plan, true);
        keep_times();
        const auto baseline = [&](const Placement& placement) -> PlacedResult::Plan {
            return {placement.end_ms, request_.baselines && done.lost.empty()
                                          ? std::optional(carry_out(placement, false).end_ms)
                                          : std::nullopt};
        };
        result_.placed = {plan.end_ms, done.end_ms};
        result_.first_device = baseline(place_all_on(problem_, 0));
        result_.each_on_fastest = baseline(fastest);
        find_crossovers();
        json.update(result_json());
        result_.details = json_text(json);

        std::vector<FinishedTask> started = done.tasks;
        std::ranges::sort(started, {}, &FinishedTask::start_ms);
        for (const FinishedTask& task : started) {
            json["order"].push_back({task.group, task.device});
            result_.timeline.push_back({devices_.names[task.device], workload_.tasks[task.group].name, task.start_ms,
                                        task.start_ms + task.time.total_ms()});
        }
        if (done.lost.empty()) {
            save_plan(costs_.store(),
                      {"placement", workload_.name, fingerprint, devices_.description(), done.end_ms,
                       result_.first_device.measured_ms.value_or(0), json_text(json), result_.timeline});
        }
        return std::move(result_);
    }

private:
    void for_each_choice(const std::function<void(std::size_t task, std::size_t device)>& visit) const {
        for (std::size_t task = 0; task < workload_.tasks.size(); ++task) {
            for (std::size_t device = 0; device < devices_.size(); ++device) {
                if (costs_.job(task, device) != nullptr) {
                    visit(task, device);
                }
            }
        }
    }

    [[nodiscard]] Hash fingerprint_of_all() const {
        std::vector<const ChosenJob*> jobs(workload_.tasks.size() * devices_.size());
        for_each_choice([&](std::size_t task, std::size_t device) {
            jobs[task * devices_.size() + device] = costs_.job(task, device);
        });
        return workload_fingerprint(workload_, jobs);
    }

    /// The stored task order. Empty unless it is valid for this workload.
    [[nodiscard]] std::vector<PlacedTask> stored_order(const Hash& fingerprint) const {
        const std::optional<PlanRecord> stored =
            request_.fresh ? std::nullopt : stored_plan(costs_.store(), "placement", fingerprint);
        std::vector<PlacedTask> order;
        std::vector<std::size_t> listed(workload_.tasks.size());
        const auto all_listed = [&](std::size_t task) { return listed[task] == workload_.tasks[task].count; };
        try {
            for (const auto& [task, device] :
                 stored ? Json::parse(stored->details).at("order").get<std::vector<TaskOnDevice>>()
                        : std::vector<TaskOnDevice>{}) {
                if (task >= listed.size() || device >= devices_.size() || all_listed(task) ||
                    !std::ranges::all_of(workload_.tasks[task].after, all_listed)) {
                    return {};
                }
                ++listed[task];
                order.push_back({task, device});
            }
        } catch (const Json::exception&) {
            return {};
        }
        return order;
    }

    Dispatched carry_out(const Placement& plan, bool adapt) {
        TaskDevices& held = costs_.held();
        for_each_choice([&](std::size_t task, std::size_t device) {
            if (costs_.first_alike(task) == task) {
                held.poison(task, device);
            }
        });
        Dispatched done = dispatch(problem_, plan, adapt,
                                   [&](std::size_t task, std::size_t device, const std::vector<std::size_t>& ran_on) {
                                       return held.run(costs_.first_alike(task), device, &ran_on);
                                   });
        std::set<TaskOnDevice> used;
        for (const FinishedTask& task : done.tasks) {
            used.emplace(costs_.first_alike(task.group), task.device);
        }
        for (const LostDevice& lost : done.lost) {
            const std::string what =
                fmt::format("{} failed in task '{}'", devices_.names[lost.device], workload_.tasks[lost.group].name);
            if (!done.complete && &lost == &done.lost.back()) {
                throw NegativeAnswer("{}, and no device is left for some of the tasks: {}", what, lost.reason);
            }
            environment_.notify(fmt::format("{}, and the others took its share: {}", what, lost.reason));
            // The failed copy may have partly overwritten the outputs of the last copy that finished.
            used.erase({costs_.first_alike(lost.group), lost.device});
        }
        for (const auto& [task, device] : used) {
            if (const std::optional<std::string> mismatch = held.find_mismatch(task, device)) {
                throw NegativeAnswer("task '{}' is wrong on {}: {}", workload_.tasks[task].name, devices_.names[device],
                                     *mismatch);
            }
        }
        return done;
    }

    void keep_times() {
        std::map<TaskOnDevice, std::vector<SizedTime>> times;
        for (const FinishedTask& task : result_.done.tasks) {
            times[{task.group, task.device}].push_back(task.time);
        }
        for_each_choice([&](std::size_t task, std::size_t device) {
            check_interrupt();
            const std::vector<SizedTime>& measured = times[{task, device}];
            const auto typical = measured.empty() ? std::nullopt : std::optional(typical_time(measured));
            if (typical) {
                costs_.save(task, device, *typical);
            }
            const TaskCost& cost = costs_.cost(task, device);
            result_.tasks.push_back(
                {task, device, *costs_.job(task, device), measured.size(), cost.time_ms, cost.basis, typical});
        });
    }

    [[nodiscard]] Json result_json() const {
        const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
        Json json;
        for (const TaskSpec& task : workload_.tasks) {
            json["tasks"].push_back(
                {{"name", task.name}, {"job", task.job->name}, {"count", task.count}, {"devices", Json::array()}});
        }
        for (const auto& [task, device, chosen, copies, predicted_ms, basis, measured] : result_.tasks) {
            Json& entry = json["tasks"][task]["devices"].emplace_back(Json{{"device", devices_.names[device]}});
            entry.update(chosen.json());
            entry.update({{"copies", copies},
                          {"predicted_ms", predicted_ms},
                          {"basis", basis},
                          {"measured_ms", measured ? Json(measured->total_ms()) : Json()},
                          {"kernel_ms", measured ? Json(measured->kernel_ms) : Json()}});
        }
        for (const auto& [key, plan] :
             {std::pair("placed", result_.placed), std::pair("first_device", result_.first_device),
              std::pair("each_on_fastest", result_.each_on_fastest)}) {
            json["plans"][key] = {{"predicted_ms", plan.predicted_ms}, {"measured_ms", or_null(plan.measured_ms)}};
        }
        json.update({{"time_ms", result_.done.end_ms},
                     {"replans", result_.done.replans},
                     {"verified", true},
                     {"lost", Json::array()},
                     {"crossovers", Json::array()}});
        for (const LostDevice& lost : result_.done.lost) {
            json["lost"].push_back(devices_.names[lost.device]);
        }
        for (const auto& [job, larger, smaller, sizes] : result_.crossovers) {
            json["crossovers"].push_back({{"job", job},
                                          {"device", devices_.names[larger]},
                                          {"against", devices_.names[smaller]},
                                          {"wins_from_bytes", or_null(sizes.wins_from)},
                                          {"seen_bytes", {sizes.least_bytes, sizes.most_bytes}}});
        }
        return json;
    }

    /// Finds crossovers between the first device and each other kind, for each job that both have run at several sizes.
    void find_crossovers() {
        std::set<std::pair<std::string, std::string>> seen;
        for_each_choice([&](std::size_t task, std::size_t other) {
            const std::string& job = workload_.tasks[task].job->name;
            const DeviceInfo& rival = devices_.executors[other]->info();
            if (costs_.job(task, 0) == nullptr || rival.name == devices_.executors.front()->info().name ||
                !seen.emplace(job, rival.name).second) {
                return;
            }
            // The question is when the larger device starts to win.
            const bool first_is_larger =
                devices_.executors.front()->info().kind == DeviceKind::cuda ||
                (rival.kind != DeviceKind::cuda && devices_.executors.front()->info().sms >= rival.sms);
            const auto [large, small] = first_is_larger ? TaskOnDevice{0, other} : TaskOnDevice{other, 0};
            if (const auto found = find_crossover(costs_.model(task, large), costs_.model(task, small))) {
                result_.crossovers.push_back({job, large, small, *found});
            }
        });
    }

    const Workload& workload_;
    const Devices& devices_;
    const ScheduleRequest& request_;
    const Environment& environment_;
    TaskCosts costs_;
    PlacementProblem problem_;
    PlacedResult result_;
};

} // namespace

PlacedResult run_placed(const Workload& workload, const Devices& devices, const ScheduleRequest& request,
                        const Environment& environment) {
    return PlacedRun(workload, devices, request, environment).run();
}

} // namespace gputune
