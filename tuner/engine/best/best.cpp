#include "tuner/engine/best/best.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/job_evaluator.hpp"
#include "tuner/engine/report/filter.hpp"

#include "tuner/engine/select/catalogue.hpp"
#include <algorithm>
#include <set>

namespace gputune {
namespace {

/// If `executor` is null, one is opened when a winner has to be run.
BestCase stored_best(const BoundJob& job, const DeviceInfo& device, Executor* executor,
                     const Environment& environment) {
    BestCase best{JobCase(job, device)};
    best.winner = choose_from_store(best.job_case, environment, true, &best.objection);
    if (!is_exact(best.winner) || !best.winner->weakly_verified) {
        return best;
    }
    const std::string doubt = fmt::format("the best of {} ({}) was tuned by a version with weaker verification",
                                          best.job_case.title(), to_string(best.winner->config));
    const auto opened = executor != nullptr
                            ? nullptr
                            : open_executor(device.kind == DeviceKind::cpu ? "cpu" : "", environment.launch_timeout_ms);
    executor = opened ? opened.get() : executor;
    if (executor->info().name != device.name) {
        return {best.job_case, std::nullopt, doubt + ", on a device that is not here"};
    }
    JobEvaluator evaluator(*best.job_case.verifier, {executor});
    evaluator.submit({.config = best.winner->config, .sampling = {.max_samples = 1}, .verify_again = true});
    if (const Trial trial = evaluator.next(); trial.status != Status::ok) {
        record_failure(best.job_case, trial, environment);
        return {best.job_case, std::nullopt,
                fmt::format("{}, and now fails ({}): {}", doubt, name_of(trial.status), trial.reason)};
    }
    return best;
}

DeviceInfo locked_device(const Lock& lock, const std::string& wanted, const fs::path& path) {
    std::map<std::string, DeviceInfo> matching;
    for (const LockEntry& entry : lock.entries) {
        const DeviceInfo& device = entry.winner.context.device;
        if (device.name == wanted) {
            return device;
        }
        if (device_passes(device, wanted)) {
            matching.emplace(device.name, device);
        }
    }
    if (matching.size() > 1) {
        std::vector<std::string> names;
        std::ranges::transform(matching, std::back_inserter(names), [](const auto& one) { return one.first; });
        throw InputError("{} is for several devices; name one with --device (DEVICE in CMake): {}", path.string(),
                         join(names, ", "));
    }
    const auto kind = wanted.starts_with("cuda")  ? std::optional(DeviceKind::cuda)
                      : wanted.starts_with("cpu") ? std::optional(DeviceKind::cpu)
                                                  : std::nullopt;
    return !matching.empty()
               ? matching.begin()->second
               : untuned_device(wanted, kind,
                                lock.entries.empty() ? DeviceInfo{} : lock.entries.front().winner.context.device);
}

std::vector<LockEntry>::iterator entry_for(Lock& lock, const std::string& device, const Config& constants) {
    return std::ranges::find_if(lock.entries, [&](const LockEntry& entry) {
        return entry.winner.context.device.name == device &&
               size_distance(entry.winner.context.constants, constants) == 0;
    });
}

/// The exact matches for each device in the store, under the newest driver and compiler that covers all cases.
struct StoredBests {
    std::vector<BestCase> exact;
    std::set<std::string> complete_devices; ///< Devices with an exact match for every case.
};

StoredBests stored_bests(const Job& job, const std::string& filter, const Environment& environment) {
    const std::optional<Store> store = Store::open_to_read(environment.store);
    StoredBests found;
    std::vector<DeviceInfo> seen;
    std::map<std::string, std::vector<std::string>> gaps;
    for (const auto& [id, context] :
         store ? recent_contexts(*store, job.name, most_contexts_considered) : std::vector<StoredContext>{}) {
        const DeviceInfo& device = context.device;
        if (context.job != job.name || device.kind == DeviceKind::replay || !device_passes(device, filter) ||
            found.complete_devices.contains(device.name) ||
            std::ranges::any_of(seen, [&](const DeviceInfo& other) { return same_setup(device, other); })) {
            continue;
        }
        std::vector<std::string> missing;
        for (const BoundJob& one : bind_job(job, seen.emplace_back(device))) {
            if (BestCase best = stored_best(one, device, nullptr, environment); is_exact(best.winner)) {
                found.exact.push_back(std::move(best));
            } else {
                missing.push_back(fmt::format(
                    "not locked for {}: {}", device.name,
                    best.objection.empty() ? describe_match(best.winner, best.job_case.context) : best.objection));
            }
        }
        if (missing.empty()) {
            found.complete_devices.insert(device.name);
            gaps.erase(device.name);
        } else {
            gaps.emplace(device.name, std::move(missing));
        }
    }
    for (const auto& [device, missing] : gaps) {
        std::ranges::for_each(missing, environment.notify);
    }
    return found;
}

/// Updates the entry from the job's current files, for libgputune.
void judge_entry(LockEntry& entry, const Job& job, std::map<std::string, Value>& files) {
    const std::optional<JobCase> now = case_as_written(job, entry.winner.context);
    entry.stale = !now || !is_exact(choose({&entry.winner, 1}, now->query()));
    if (!now) {
        return;
    }
    entry.outline = now->outline;
    entry.winner.context = entry.stale ? entry.winner.context : now->context;
    for (const auto& [path, value] : hashes_of_files(*now)) {
        // Omit the hash of a source's raw bytes, so that editing a comment does not change the lock.
        const std::string hashes = to_string(value);
        files.emplace(fs::path(path).lexically_relative(job.path.parent_path()),
                      hashes.substr(hashes.starts_with(data_hash_mark) ? 0 : hashes.size() / 2));
    }
}

} // namespace

std::vector<BestCase> best_from_store(const Job& job, Executor& executor, const Environment& environment) {
    std::vector<BestCase> cases;
    for (const BoundJob& one : bind_job(job, executor.info())) {
        cases.push_back(stored_best(one, executor.info(), &executor, environment));
    }
    return cases;
}

std::vector<BestCase> best_from_lock(const Job& job, const std::string& device) {
    const fs::path path = lock_path_of(job.path);
    if (!fs::exists(path)) {
        throw NegativeAnswer("there is no {}; run gputune tune and gputune best --lock", path.filename().string());
    }
    Lock lock = read_lock(path);
    const DeviceInfo locked = locked_device(lock, device, path.filename());
    const std::vector<Winner> winners = lock.winners();
    std::vector<BestCase> cases;
    for (const BoundJob& one : bind_job(job, locked)) {
        // Each entry is matched under the driver and compiler that it was tuned with.
        const auto own = entry_for(lock, locked.name, one.constants);
        BestCase& best =
            cases.emplace_back(BestCase{JobCase(one, own != lock.entries.end() ? own->winner.context.device : locked)});
        best.winner = choose(winners, best.job_case.query(), &best.objection);
        best.headers_first = std::ranges::any_of(lock.entries, &LockEntry::headers_first);
        if (own != lock.entries.end() && !own->withdrawn.empty()) {
            best.objection = fmt::format("the best of {} was found wrong: {}", best.job_case.title(), own->withdrawn);
        }
    }
    return cases;
}

Lock lock_best(const Job& job, const std::string& device, const Environment& environment) {
    const fs::path path = lock_path_of(job.path);
    // This may withdraw entries, so the lock is read afterwards.
    StoredBests found = stored_bests(job, device, environment);
    Lock lock = fs::exists(path) ? read_lock(path) : Lock{};
    if (found.complete_devices.empty()) {
        throw NegativeAnswer("{} holds no exact match of {} to lock; run gputune tune first",
                             environment.store.string(), job.name);
    }
    for_each_piece(found.exact.size(), 1, [&](std::size_t index, std::size_t /*end*/) {
        check_build(found.exact[index], BuildForm::macros, environment);
    });

    std::map<std::string, Value> files;
    std::vector<LockEntry> entries;
    for (const BestCase& best : found.exact) {
        LockEntry entry{.winner = *best.winner, .headers_first = best.headers_first};
        const Context& context = entry.winner.context;
        if (const auto old = entry_for(lock, context.device.name, context.constants); old != lock.entries.end()) {
            if (match_of(old->winner.context, context) == Match::exact &&
                same_settings(old->winner.config, entry.winner.config)) {
                // Keep the old time: a change to the time alone would only be noise in the file's history.
                entry.winner.time_ms = old->winner.time_ms;
                entry.winner.speedup = old->winner.speedup;
                entry.headers_first |= old->headers_first;
            }
            lock.entries.erase(old);
        }
        std::erase_if(entries, [&](const LockEntry& other) {
            return other.winner.context.device.name == context.device.name &&
                   size_distance(other.winner.context.constants, context.constants) == 0;
        });
        judge_entry(entries.emplace_back(entry), job, files);
    }
    for (LockEntry& entry : lock.entries) {
        judge_entry(entry, job, files);
        const Context& context = entry.winner.context;
        const bool usable = !entry.stale && entry.withdrawn.empty();
        if (usable || !found.complete_devices.contains(context.device.name)) {
            entries.push_back(entry);
            if (!usable) {
                environment.notify(fmt::format("the entry for {} on {} is stale: tune and lock it on that device",
                                               size_label(context), context.device.name));
            }
        }
    }
    lock = {job.name, found.exact.front().job_case.context.kernels, {}, std::move(entries)};
    for (const auto& [name, hash] : files) {
        lock.files.insert(name == job.path.filename() ? lock.files.begin() : lock.files.end(), {name, hash});
    }
    write_file(path, lock_text(lock));
    return lock;
}

} // namespace gputune
