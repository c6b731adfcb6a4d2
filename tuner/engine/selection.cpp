#include "tuner/engine/selection.hpp"

#include "tuner/engine/select/catalogue.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace gputune {
namespace {

/// Newest first.
std::vector<StoredContext> contexts_of_job(const Store& store, const std::string& job) {
    std::vector<StoredContext> contexts = recent_contexts(store, job, most_contexts_considered);
    std::erase_if(contexts, [&](const StoredContext& stored) { return stored.context.job != job; });
    return contexts;
}

/// These commands do not need write access, so a failed write is only reported.
void try_to_write(const Environment& environment, const std::function<void()>& write) {
    try {
        write();
    } catch (const SystemError& error) {
        environment.notify(error.what());
    }
}

SeenVersion version_at(const StoredContext& stored, const JobCase& seen, const Config& files) {
    const bool is_seen = !seen.job().as_written &&
                         size_distance(stored.context.constants, seen.context.constants) == 0 &&
                         same_setup(stored.context.device, seen.context.device);
    const std::optional<JobCase> other = is_seen ? std::nullopt : case_as_written(seen.job(), stored.context);
    const JobCase& now = other ? *other : seen;
    // A size that the job can no longer take gets a fingerprint that nothing matches.
    const bool same_size = (is_seen || other) && size_distance(now.context.constants, stored.context.constants) == 0;
    return {
        stored.id,
        now.context,
        {files, same_size ? now.context.fingerprint : "", now.context.source, json_text(outline_to_json(now.outline))}};
}

} // namespace

std::optional<Winner> choose_from_store(const JobCase& job_case, const Environment& environment, bool is_current) {
    const std::optional<Store> store = Store::open_to_read(environment.store);
    if (!store) {
        return std::nullopt;
    }
    if (is_current) {
        record_job(job_case, *store, environment);
    }
    const Query query = job_case.query();
    if (const std::optional<RowId> own = find_context(*store, query.context)) {
        if (auto winner = choose(stored_winners(*store, {*own, query.context}), query); is_exact(winner)) {
            return winner;
        }
    }
    const std::vector<StoredContext> contexts = contexts_of_job(*store, query.context.job);
    std::vector<Winner> winners;
    for (auto stored = contexts.rbegin(); stored != contexts.rend(); ++stored) {
        std::ranges::move(stored_winners(*store, *stored), std::back_inserter(winners));
    }
    return choose(winners, query);
}

std::optional<JobCase> case_as_written(const Job& job, const Context& size_and_device) {
    try {
        return JobCase(
            bind_at(job.as_written ? *job.as_written : job, size_and_device.constants, size_and_device.device),
            size_and_device.device);
    } catch (const InputError&) {
        return std::nullopt;
    } catch (const NegativeAnswer&) {
        return std::nullopt;
    }
}

Config hashes_of_files(const JobCase& job_case) {
    std::vector<fs::path> paths = job_case.resolver.source_files();
    paths.insert(paths.begin(), job_case.job().path);
    Config files;
    for (const fs::path& path : paths) {
        const std::string text = read_file(path);
        files.push_back({path.string(), hash_bytes(text) + hash_of_meaning(text, files.empty())});
    }
    return files;
}

void record_job(const JobCase& job_case, const Store& store, const Environment& environment) {
    const Config files = hashes_of_files(job_case);
    std::vector<std::pair<StoredContext, JobVersion>> sizes;
    std::set<std::string> listed;
    // Data files are not among `files`, and an edit to one shows only in the fingerprint.
    bool data_changed = false;
    for (StoredContext& stored : contexts_of_job(store, job_case.context.job)) {
        const DeviceInfo& device = stored.context.device;
        if (device.kind != DeviceKind::replay &&
            listed
                .insert(to_string(stored.context.constants) + device.name + device.architecture + device.driver +
                        device.compiler + device.timer)
                .second) {
            const std::vector<JobVersion> versions = job_versions(store, stored.id);
            const JobVersion& latest =
                sizes.emplace_back(stored, versions.empty() ? JobVersion{} : versions.front()).second;
            data_changed |= latest.files == files && latest.fingerprint != job_case.context.fingerprint &&
                            size_distance(stored.context.constants, job_case.context.constants) == 0 &&
                            same_setup(device, job_case.context.device);
        }
    }
    std::vector<SeenVersion> changed;
    for (const auto& [stored, latest] : sizes) {
        if (latest.files != files || data_changed) {
            if (SeenVersion seen = version_at(stored, job_case, files); seen.version != latest) {
                changed.push_back(std::move(seen));
            }
        }
    }
    try_to_write(environment, [&] {
        if (const auto writable = changed.empty() ? std::nullopt : Store::open_to_update(environment.store)) {
            save_job_versions(*writable, changed);
        }
    });
}

void record_failure(const JobCase& job_case, const Trial& trial, const Environment& environment) {
    withdraw_from_lock(job_case, trial, environment);
    const std::optional<Store> store = Store::open_to_read(environment.store);
    const std::optional<RowId> own = store ? find_context(*store, job_case.context) : std::nullopt;
    const auto is_that = [&](const Winner& winner) { return winner.config == trial.config; };
    if (own && std::ranges::any_of(stored_winners(*store, {*own, job_case.context}), is_that)) {
        RunSpec spec = job_case.run_spec(environment);
        spec.strategy = "verify";
        try_to_write(environment,
                     [&] { Run(Store::open_to_write(environment.store), job_case.context, spec).add(trial, 0); });
    }
}

void withdraw_from_lock(const JobCase& job_case, const Trial& trial, const Environment& environment) {
    const fs::path path = lock_path_of(job_case.job().path);
    if (trial.status != Status::wrong || !fs::exists(path)) {
        return;
    }
    Lock lock;
    try {
        lock = read_lock(path);
    } catch (const InputError&) {
        // An unreadable lock supplies no winners.
        return;
    }
    for (LockEntry& entry : lock.entries) {
        const std::optional<Winner> winner = choose({&entry.winner, 1}, job_case.query());
        if (entry.withdrawn.empty() && is_exact(winner) && same_settings(winner->config, trial.config)) {
            entry.withdrawn = trial.reason.substr(0, trial.reason.find('\n'));
            try_to_write(environment, [&] {
                write_file(path, lock_text(lock));
                environment.notify(fmt::format(
                    "{} is wrong, and is now marked as withdrawn in {}; run gputune tune and gputune best --lock",
                    to_string(trial.config), path.string()));
            });
        }
    }
}

void record_fault(const JobCase& job_case, const Config& config, const Fault& fault, const Environment& environment) {
    if (!fault.reference && (fault.status == Status::wrong || fault.status == Status::crash)) {
        record_failure(job_case,
                       {.config = config, .status = fault.status, .reason = fault.reason, .cause = fault.cause},
                       environment);
    }
}

Measurement measure_verified(const JobCase& job_case, Executor& executor, const Config& config, MeasureRequest& request,
                             const Environment& environment) {
    Reply reply = job_case.verifier->run(executor, config, request);
    if (const auto* fault = std::get_if<Fault>(&reply)) {
        record_fault(job_case, config, *fault, environment);
    }
    return std::get<Measurement>(answer_or_throw(std::move(reply)));
}

} // namespace gputune
