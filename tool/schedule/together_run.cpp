#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/job_profile.hpp"
#include "tool/schedule/job_run.hpp"
#include "tool/schedule/timeline_output.hpp"
#include "tool/schedule/workload_run.hpp"
#include "tuner/schedule/co_scheduler.hpp"

#include <deque>
#include <future>

namespace gputune {
namespace {

/// Each copy has buffers of its own on the device.
constexpr std::size_t most_copies_together = 1024;

Json overlap_json(const Overlap& overlap) {
    return {{"together", overlap.together},           {"urgent", overlap.urgent},
            {"compute_slice", overlap.compute_slice}, {"memory_slice", overlap.memory_slice},
            {"sliced_share", overlap.sliced_share},   {"partition_sms", overlap.partition_sms}};
}

std::string overlap_text(const Overlap& overlap) {
    if (!overlap.together) {
        return "in turn";
    }
    const std::string part =
        overlap.sliced_share < 1 ? fmt::format("{:.0f}% of the first", 100 * overlap.sliced_share) : "the first";
    if (overlap.partition_sms > 0) {
        return fmt::format("{} on {} SMs of its own", part, overlap.partition_sms);
    }
    if (overlap.compute_slice == 0) {
        return overlap.urgent ? "whole, the first with priority" : "whole, a stream each";
    }
    return fmt::format("{} in slices of {} blocks{}{}", part, overlap.compute_slice,
                       overlap.urgent ? ", with priority" : "",
                       overlap.memory_slice > 0 ? fmt::format(", the second of {}", overlap.memory_slice) : "");
}

/// Nothing for a record that does not list each task once, as one that was edited may not.
std::optional<std::vector<Pairing>> pairings_of(const PlanRecord& plan, const std::vector<CoTask>& tasks) {
    const auto index_of = [&](const Json& name) {
        return static_cast<std::size_t>(std::ranges::find(tasks, name.get<std::string>(), &CoTask::name) -
                                        tasks.begin());
    };
    std::vector<Pairing> pairings = pair_tasks(tasks);
    try {
        const Json stored = Json::parse(plan.details).at("pairs");
        for (Pairing& pairing : pairings) {
            const auto same = std::ranges::find_if(stored, [&](const Json& pair) {
                return index_of(pair.at("compute")) == pairing.compute && index_of(pair.at("memory")) == pairing.memory;
            });
            if (same != stored.end()) {
                pairing.overlap = {same->at("together"),     same->at("urgent"),       same->at("compute_slice"),
                                   same->at("memory_slice"), same->at("sliced_share"), same->at("partition_sms")};
            } else if (pairing.memory) {
                return std::nullopt;
            }
        }
    } catch (const Json::exception&) {
        return std::nullopt;
    }
    return pairings;
}

std::vector<CoTask> prepare_tasks(const Workload& workload, std::deque<ChosenJob>& jobs, const Store& store) {
    Station& station = jobs.front().station;
    // Compiling and making the data take most of the time, and each job's are kept for what follows.
    constexpr std::size_t at_once = 8;
    for (std::size_t first = 0; first < jobs.size(); first += at_once) {
        std::vector<std::future<void>> compiling;
        for (std::size_t index = first; index < std::min(first + at_once, jobs.size()); ++index) {
            compiling.push_back(
                std::async(std::launch::async, [&job = jobs[index]] { static_cast<void>(job.compile()); }));
        }
    }
    JobProfiler profiler(station, store);
    std::vector<CoTask> tasks;
    std::vector<Variant> results;
    for (const TaskSpec& spec : workload.tasks) {
        ChosenJob& job = jobs[tasks.size()];
        CoTask& task = tasks.emplace_back(CoTask{spec});
        const Measurement alone = verify_chosen(job, [&](MeasureRequest& request) {
            request.sampling = {.max_samples = 5, .budget_ms = 20};
            task.variant = request.variant;
        });
        task.alone_ms = median(alone.samples_ms);
        const std::string role = job.match() == "exact" ? "tuned" : job.choice ? "" : "default";
        task.mix_intensity =
            mix_intensity_of(profiler.verdicts(job.subject, job.examiner, job.config, role)).value_or(1);
        run_unsliced(station, spec, task.variant, results);
        results.push_back(task.variant);
        if (!spec.may_slice) {
            continue;
        }
        if (const std::optional<Fault> refusal = make_sliced(station, task.sliced.emplace(task.variant))) {
            say(fmt::format("Task '{}' is only launched whole: {}", task.name, refusal->reason));
            task.sliced.reset();
        }
    }
    return tasks;
}

void describe_pairs(Outcome& outcome, const CoSchedule& found, const std::vector<CoTask>& tasks) {
    Table table({"pair", "runs", ">in turn", ">together", ">tried"});
    Json& pairs = outcome.json["pairs"] = Json::array();
    for (std::size_t index = 0; index < found.pairings.size(); ++index) {
        const auto& [compute, memory, overlap] = found.pairings[index];
        if (!memory) {
            continue;
        }
        const std::vector<TimedOverlap>& tried = found.tried[index];
        Json& pair = pairs.emplace_back(Json{{"compute", tasks[compute].name}, {"memory", tasks[*memory].name}});
        pair.update(overlap_json(overlap));
        pair["tried"] = Json::array();
        std::array<double, 2> least_ms = {INFINITY, INFINITY};
        for (const TimedOverlap& arm : tried) {
            pair["tried"]
                .emplace_back(overlap_json(arm.overlap))
                .update({{"time_ms", arm.time_ms}, {"samples", arm.samples}});
            double& least = least_ms[arm.overlap.together ? 1 : 0];
            least = std::min(least, arm.time_ms);
        }
        const auto shown = [](double ms) { return std::isfinite(ms) ? format_time(ms) : "-"; };
        table.add({tasks[compute].name + " + " + tasks[*memory].name, overlap_text(overlap), shown(least_ms[0]),
                   shown(least_ms[1]), tried.empty() ? "stored" : std::to_string(tried.size())});
    }
    outcome.text += pairs.empty() ? "" : table.text("  ") + "\n";
}

void describe_plans(Outcome& outcome, const CoSchedule& found) {
    const double serial_ms = found.ms_of(PlanKind::serial);
    Table table({"", "plan", ">time", ">over serial"});
    for (std::size_t kind = 0; kind < found.time_ms.size(); ++kind) {
        const std::string name(plan_kind_names[kind]);
        const std::optional<double>& ms = found.time_ms[kind];
        outcome.json["plans"][name] = ms ? Json(*ms) : Json();
        if (ms) {
            table.add({static_cast<PlanKind>(kind) == found.kept ? "kept" : "", name, format_time(*ms),
                       fmt::format("{:.2f}x", serial_ms / *ms)});
        }
    }
    outcome.json.update({{"plan", plan_kind_names[static_cast<std::size_t>(found.kept)]},
                         {"time_ms", found.ms_of(found.kept)},
                         {"speedup", serial_ms / found.ms_of(found.kept)},
                         {"verified", true},
                         {"notes", found.notes}});
    outcome.text += table.text("  ") + "\n  Each plan was verified against the tasks' unsliced runs.\n";
    for (const std::string& note : found.notes) {
        outcome.text += fmt::format("  {}\n", note);
    }
}

} // namespace

Outcome run_together(const Workload& workload, const Devices& devices, const ScheduleSettings& settings) {
    Station& station = *devices.stations.front();
    std::deque<ChosenJob> jobs;
    std::vector<const ChosenJob*> listed;
    std::size_t copies = 0;
    for (const TaskSpec& task : workload.tasks) {
        allowed_devices(task, devices);
        if (copies += task.count; copies > most_copies_together) {
            throw InputError("{}: on one device the counts may add up to {} at most, since every copy is kept there",
                             task.place, most_copies_together);
        }
        listed.push_back(
            &jobs.emplace_back(bind_job(*task.job, station.info()).at(task.case_index), station, settings.store));
    }
    const std::vector<CoTask> tasks = prepare_tasks(workload, jobs, settings.store);
    const Hash fingerprint = workload_fingerprint(workload, listed);
    const std::optional<PlanRecord> earlier =
        settings.fresh ? std::nullopt : stored_plan(settings.store, "schedule", fingerprint);
    const std::optional<std::vector<Pairing>> known = earlier ? pairings_of(*earlier, tasks) : std::nullopt;
    const CoSchedule found = co_schedule(station, tasks, known);

    Outcome outcome{.title = workload.name, .timeline = found.timeline};
    outcome.json = {
        {"workload", workload.name}, {"mode", "together"}, {"devices", devices.json()}, {"reused", known.has_value()}};
    Table table({"task", ">count", ">alone", ">mix intensity", "configuration"});
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        const CoTask& task = tasks[index];
        const ChosenJob& job = jobs[index];
        table.add({task.name, std::to_string(task.count), format_time(task.alone_ms),
                   fmt::format("{:.3g}", task.mix_intensity),
                   fmt::format("{} ({})", to_string(job.config), job.match())});
        outcome.json["tasks"].push_back({{"name", task.name},
                                         {"job", job.subject.context.job},
                                         {"count", task.count},
                                         {"config", config_to_json(job.config)},
                                         {"match", job.match()},
                                         {"alone_ms", task.alone_ms},
                                         {"mix_intensity", task.mix_intensity}});
    }
    outcome.text = fmt::format("{}: {} on {}\n\n{}\n", styled(workload.name, Style::bold), count_of(copies, "task"),
                               devices.names.front(), table.text("  "));
    describe_pairs(outcome, found, tasks);
    describe_plans(outcome, found);
    save_plan(settings.store, {.kind = "schedule",
                               .name = workload.name,
                               .fingerprint = fingerprint,
                               .devices = devices.description(),
                               .time_ms = found.ms_of(found.kept),
                               .baseline_ms = found.ms_of(PlanKind::serial),
                               .details = json_text(outcome.json),
                               .timeline = spans_to_store(found.timeline)});
    return outcome;
}

} // namespace gputune
