#include "profiler/base/statistics.hpp"
#include "profiler/client/slicing.hpp"
#include "tuner/engine/profile/job_profile.hpp"
#include "tuner/engine/run/schedule.hpp"

#include "db/plans.hpp"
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

/// Returns nothing unless the record lists each task exactly once; an edited record may not.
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
    Executor& executor = jobs.front().executor;
    // Compiling and generating data take most of the time, and the results are cached for later steps.
    constexpr std::size_t at_once = 8;
    for (std::size_t first = 0; first < jobs.size(); first += at_once) {
        std::vector<std::future<void>> compiling;
        for (std::size_t index = first; index < std::min(first + at_once, jobs.size()); ++index) {
            compiling.push_back(
                std::async(std::launch::async, [&job = jobs[index]] { static_cast<void>(job.compile()); }));
        }
    }
    JobProfiler profiler(executor, store, jobs.front().environment);
    std::vector<CoTask> tasks;
    std::vector<Variant> results;
    for (const TaskSpec& spec : workload.tasks) {
        ChosenJob& job = jobs[tasks.size()];
        CoTask& task = tasks.emplace_back(CoTask{spec});
        const Measurement alone = job.verify([&](MeasureRequest& request) {
            request.sampling = {.max_samples = 5, .budget_ms = 20};
            task.variant = request.variant;
        });
        task.alone_ms = median(alone.samples_ms);
        const std::string role = job.match() == "exact" ? "tuned" : job.winner ? "" : "default";
        task.mix_intensity = mix_intensity_of(profiler.verdicts(job.job_case, job.config, role)).value_or(1);
        run_unsliced(executor, spec, task.variant, results);
        results.push_back(task.variant);
        if (!spec.may_slice) {
            continue;
        }
        if (const std::optional<Fault> refusal = make_sliced(executor, task.sliced.emplace(task.variant))) {
            job.environment.notify(fmt::format("Task '{}' is only launched whole: {}", task.name, refusal->reason));
            task.sliced.reset();
        }
    }
    return tasks;
}

Json schedule_json(const CoSchedule& found, const std::vector<CoTask>& tasks) {
    Json json = {{"pairs", Json::array()}};
    for (std::size_t index = 0; index < found.pairings.size(); ++index) {
        if (const auto& [compute, memory, overlap] = found.pairings[index]; memory) {
            Json& pair =
                json["pairs"].emplace_back(Json{{"compute", tasks[compute].name}, {"memory", tasks[*memory].name}});
            pair.update(overlap_json(overlap));
            pair["tried"] = Json::array();
            for (const TimedOverlap& arm : found.tried[index]) {
                pair["tried"]
                    .emplace_back(overlap_json(arm.overlap))
                    .update({{"time_ms", arm.time_ms}, {"samples", arm.samples}});
            }
        }
    }
    for (std::size_t kind = 0; kind < found.time_ms.size(); ++kind) {
        json["plans"][std::string(plan_kind_names[kind])] = found.time_ms[kind] ? Json(*found.time_ms[kind]) : Json();
    }
    json.update({{"plan", plan_kind_names[static_cast<std::size_t>(found.kept)]},
                 {"time_ms", found.ms_of(found.kept)},
                 {"speedup", found.ms_of(PlanKind::serial) / found.ms_of(found.kept)},
                 {"verified", true},
                 {"notes", found.notes}});
    return json;
}

} // namespace

TogetherResult run_together(const Workload& workload, const Devices& devices, const ScheduleRequest& request,
                            const Environment& environment) {
    const Store store = Store::open_to_write(environment.store);
    Executor& executor = *devices.executors.front();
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
            &jobs.emplace_back(bind_job(*task.job, executor.info()).at(task.case_index), executor, environment));
    }
    const std::vector<CoTask> tasks = prepare_tasks(workload, jobs, store);
    const Hash fingerprint = workload_fingerprint(workload, listed);
    const std::optional<PlanRecord> earlier =
        request.fresh ? std::nullopt : stored_plan(store, "schedule", fingerprint);
    const std::optional<std::vector<Pairing>> known = earlier ? pairings_of(*earlier, tasks) : std::nullopt;
    TogetherResult result{.schedule = co_schedule(executor, tasks, known)};

    Json json = {
        {"workload", workload.name}, {"mode", "together"}, {"devices", devices.json()}, {"reused", known.has_value()}};
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        const CoTask& task = tasks[index];
        result.tasks.push_back({jobs[index], task.alone_ms, task.mix_intensity});
        Json& entry = json["tasks"].emplace_back(
            Json{{"name", task.name}, {"job", jobs[index].context.job}, {"count", task.count}});
        entry.update(jobs[index].json());
        entry.update({{"alone_ms", task.alone_ms}, {"mix_intensity", task.mix_intensity}});
    }
    const CoSchedule& found = result.schedule;
    json.update(schedule_json(found, tasks));
    result.details = json_text(json);
    save_plan(store, {"schedule", workload.name, fingerprint, devices.description(), found.ms_of(found.kept),
                      found.ms_of(PlanKind::serial), result.details, found.timeline});
    return result;
}

} // namespace gputune
