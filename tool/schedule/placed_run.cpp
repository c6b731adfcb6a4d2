#include "profiler/base/interrupt.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tool/schedule/task_costs.hpp"
#include "tool/schedule/timeline_output.hpp"
#include "tuner/schedule/dispatcher.hpp"

#include <set>

namespace gputune {
namespace {

using TaskOnDevice = std::pair<std::size_t, std::size_t>;

class PlacedRun {
public:
    PlacedRun(const Workload& workload, const Devices& devices, const ScheduleSettings& settings)
        : workload_(workload), devices_(devices), settings_(settings), costs_(workload, devices, settings),
          problem_(costs_.problem()) {}

    Outcome run() {
        const Hash fingerprint = fingerprint_of_all();
        const std::vector<PlacedTask> earlier = stored_order(fingerprint);
        const Stopwatch planning;
        const Placement fastest = place_each_on_its_fastest(problem_);
        constexpr double least_search_ms = 5;
        constexpr double most_search_ms = 200;
        const Placement plan =
            place_tasks(problem_, std::clamp(fastest.end_ms / 10, least_search_ms, most_search_ms), earlier);
        outcome_.json = {{"workload", workload_.name},
                         {"mode", "placement"},
                         {"devices", devices_.json()},
                         {"reused", !earlier.empty()},
                         {"planning_ms", planning.elapsed_ms()}};
        const Dispatched done = carry_out(plan, true);

        outcome_.title = workload_.name;
        outcome_.text = fmt::format("{}: {} on {}\n\n", styled(workload_.name, Style::bold),
                                    count_of(done.tasks.size(), "task"), join(devices_.names, ", "));
        describe_tasks(done);
        const double alone_ms = describe_plans(plan, done, fastest);
        describe_crossovers();
        Json details = outcome_.json;
        std::vector<FinishedTask> started = done.tasks;
        std::ranges::sort(started, {}, &FinishedTask::start_ms);
        for (const FinishedTask& task : started) {
            details["order"].push_back({task.group, task.device});
            outcome_.timeline.push_back({devices_.names[task.device], workload_.tasks[task.group].name, task.start_ms,
                                         task.start_ms + task.time.total_ms()});
        }
        if (done.lost.empty()) {
            save_plan(settings_.store, {.kind = "placement",
                                        .name = workload_.name,
                                        .fingerprint = fingerprint,
                                        .devices = devices_.description(),
                                        .time_ms = done.end_ms,
                                        .baseline_ms = alone_ms,
                                        .details = json_text(details),
                                        .timeline = spans_to_store(outcome_.timeline)});
        }
        return std::move(outcome_);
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

    /// Empty unless it is an order in which this workload can run.
    [[nodiscard]] std::vector<PlacedTask> stored_order(const Hash& fingerprint) const {
        const std::optional<PlanRecord> stored =
            settings_.fresh ? std::nullopt : stored_plan(settings_.store, "placement", fingerprint);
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
            say(fmt::format("{}, and the others took its share: {}", what, lost.reason));
            // The copy that failed may have left a part of its outputs over those of the last that ended.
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

    void describe_tasks(const Dispatched& done) {
        std::map<TaskOnDevice, std::vector<SizedTime>> times;
        for (const FinishedTask& task : done.tasks) {
            times[{task.group, task.device}].push_back(task.time);
        }
        Table table({"task", "device", ">copies", ">predicted", ">measured", "from"});
        for (const TaskSpec& task : workload_.tasks) {
            outcome_.json["tasks"].push_back(
                {{"name", task.name}, {"job", task.job->name}, {"count", task.count}, {"devices", Json::array()}});
        }
        for_each_choice([&](std::size_t task, std::size_t device) {
            check_interrupt();
            const std::vector<SizedTime>& measured = times[{task, device}];
            const auto typical = measured.empty() ? std::nullopt : std::optional(typical_time(measured));
            if (typical) {
                costs_.save(task, device, *typical);
            }
            const TaskCost& cost = costs_.cost(task, device);
            const ChosenJob& job = *costs_.job(task, device);
            table.add({workload_.tasks[task].name, devices_.names[device], std::to_string(measured.size()),
                       format_time(cost.time_ms), typical ? format_time(typical->total_ms()) : "-", cost.basis});
            outcome_.json["tasks"][task]["devices"].push_back(
                {{"device", devices_.names[device]},
                 {"config", config_to_json(job.config)},
                 {"match", job.match()},
                 {"copies", measured.size()},
                 {"predicted_ms", cost.time_ms},
                 {"basis", cost.basis},
                 {"measured_ms", typical ? Json(typical->total_ms()) : Json()},
                 {"kernel_ms", typical ? Json(typical->kernel_ms) : Json()}});
        });
        outcome_.text += table.text("  ") + "\n";
    }

    /// Returns the measured time of the first device alone, or 0.
    double describe_plans(const Placement& plan, const Dispatched& done, const Placement& fastest) {
        Table table({"plan", ">predicted", ">measured"});
        const auto add = [&](const std::string& key, const std::string& name, const Placement& placement,
                             std::optional<double> measured_ms) {
            table.add({name, format_time(placement.end_ms), measured_ms ? format_time(*measured_ms) : "-"});
            outcome_.json["plans"][key] = {{"predicted_ms", placement.end_ms},
                                           {"measured_ms", measured_ms ? Json(*measured_ms) : Json()}};
            return measured_ms.value_or(0);
        };
        const auto add_baseline = [&](const std::string& key, const std::string& name, const Placement& placement) {
            return add(key, name, placement,
                       settings_.baselines && done.lost.empty() ? std::optional(carry_out(placement, false).end_ms)
                                                                : std::nullopt);
        };
        add("placed", fmt::format("placed, and planned again {}", count_of(done.replans, "time")), plan, done.end_ms);
        const double alone_ms =
            add_baseline("first_device", "all on " + devices_.names.front(), place_all_on(problem_, 0));
        add_baseline("each_on_fastest", "each on its fastest device", fastest);
        outcome_.json.update(
            {{"time_ms", done.end_ms}, {"replans", done.replans}, {"verified", true}, {"lost", Json::array()}});
        for (const LostDevice& lost : done.lost) {
            outcome_.json["lost"].push_back(devices_.names[lost.device]);
        }
        outcome_.text += table.text("  ") + "\n  Times include transfers. Each task's last output on each device was "
                                            "verified against its unsliced run.\n";
        return alone_ms;
    }

    /// Between the first device and each other kind of device, for each job that both have run at several sizes.
    void describe_crossovers() {
        outcome_.json["crossovers"] = Json::array();
        std::set<std::pair<std::string, std::string>> seen;
        for_each_choice([&](std::size_t task, std::size_t other) {
            const std::string& job = workload_.tasks[task].job->name;
            const DeviceInfo& rival = devices_.stations[other]->info();
            if (costs_.job(task, 0) == nullptr || rival.name == devices_.stations.front()->info().name ||
                !seen.emplace(job, rival.name).second) {
                return;
            }
            // The question is when the larger device starts to win.
            const bool first_is_larger =
                devices_.stations.front()->info().kind == DeviceKind::cuda ||
                (rival.kind != DeviceKind::cuda && devices_.stations.front()->info().sms >= rival.sms);
            const auto [large, small] = first_is_larger ? TaskOnDevice{0, other} : TaskOnDevice{other, 0};
            const std::optional<Crossover> found = find_crossover(costs_.model(task, large), costs_.model(task, small));
            if (!found) {
                return;
            }
            const auto size = [](double bytes) {
                return format_bytes(static_cast<std::uint64_t>(std::llround(bytes)));
            };
            const std::string range = fmt::format("{} to {}", size(found->least_bytes), size(found->most_bytes));
            outcome_.text +=
                fmt::format("  {}: {} {}.\n", job, devices_.names[large],
                            !found->wins_from ? fmt::format("is still behind {} at {} of data", devices_.names[small],
                                                            size(found->most_bytes))
                            : *found->wins_from == found->least_bytes
                                ? fmt::format("beats {} at every size seen, {}", devices_.names[small], range)
                                : fmt::format("starts to beat {} at about {} of data (seen: {})", devices_.names[small],
                                              size(*found->wins_from), range));
            outcome_.json["crossovers"].push_back(
                {{"job", job},
                 {"device", devices_.names[large]},
                 {"against", devices_.names[small]},
                 {"wins_from_bytes", found->wins_from ? Json(*found->wins_from) : Json()},
                 {"seen_bytes", {found->least_bytes, found->most_bytes}}});
        });
    }

    const Workload& workload_;
    const Devices& devices_;
    const ScheduleSettings& settings_;
    TaskCosts costs_;
    PlacementProblem problem_;
    Outcome outcome_;
};

} // namespace

Outcome run_placed(const Workload& workload, const Devices& devices, const ScheduleSettings& settings) {
    return PlacedRun(workload, devices, settings).run();
}

} // namespace gputune
