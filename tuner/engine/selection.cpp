#include "tuner/engine/selection.hpp"

#include "tuner/engine/select/catalogue.hpp"

#include <nlohmann/json.hpp>

#include "db/summaries.hpp"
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

/// Marks where the store's folder ends in each path, as FileChecker reads them.
Config files_to_record(const JobCase& job_case, const Store& store) {
    const std::string folder = store.folder().string() + "/";
    Config files = hashes_of_files(job_case);
    for (Setting& file : files) {
        if (file.name.starts_with(folder)) {
            file.name.insert(folder.size(), "./");
        }
    }
    return files;
}

SeenVersion version_at(const StoredContext& stored, const JobCase& seen, const Store& store) {
    const bool is_seen = !seen.job().as_written &&
                         size_distance(stored.context.constants, seen.context.constants) == 0 &&
                         same_setup(stored.context.device, seen.context.device);
    const std::optional<JobCase> other = is_seen ? std::nullopt : case_as_written(seen.job(), stored.context);
    const JobCase& now = other ? *other : seen;
    // A size that the job can no longer take gets a fingerprint that nothing matches.
    const bool same_size = (is_seen || other) && size_distance(now.context.constants, stored.context.constants) == 0;
    return {stored.id,
            now.context,
            {files_to_record(now, store), same_size ? now.context.fingerprint : "", now.context.source,
             json_text(outline_to_json(now.outline))}};
}

/// Whether libgputune would give an exact match that the job no longer allows, unless this version is recorded.
bool withdraws_a_winner(const SeenVersion& seen, const Store& store) {
    const StoredContext stored{seen.stored, load_context(store, seen.stored)};
    const std::vector<Winner> winners = stored_winners(store, stored);
    FileChecker checker(store.folder());
    const std::optional<Winner> before = choose(winners, recorded_query(store, stored, checker));
    const std::optional<Winner> after =
        choose(winners, {seen.context, outline_from_json(Json::parse(seen.version.outline))});
    return is_exact(before) && (!is_exact(after) || !same_settings(before->config, after->config));
}

/// Calls `visit` for each entry of the job's lock that is an exact match, and saves the lock if it withdraws one.
void visit_locked(const JobCase& job_case, const Environment& environment,
                  const std::function<void(const Winner&, std::string& withdrawn)>& visit) {
    const fs::path path = lock_path_of(job_case.job().path);
    Lock lock;
    try {
        lock = fs::exists(path) ? read_lock(path) : lock;
    } catch (const InputError&) {
        // An unreadable lock supplies no winners.
        return;
    }
    const Query query = job_case.query();
    for (LockEntry& entry : lock.entries) {
        if (std::optional<Winner> winner = choose({&entry.winner, 1}, query); is_exact(winner)) {
            const bool stood = entry.withdrawn.empty();
            winner->context = job_case.context;
            winner->job_default = job_case.outline.default_config;
            visit(*winner, entry.withdrawn);
            if (stood && !entry.withdrawn.empty()) {
                entry.withdrawn.resize(std::min(entry.withdrawn.size(), entry.withdrawn.find('\n')));
                try_to_write(environment, [&] {
                    write_file(path, lock_text(lock));
                    environment.notify(fmt::format(
                        "{} is wrong, and is now marked as withdrawn in {}; run gputune tune and gputune best --lock",
                        to_string(winner->config), path.string()));
                });
            }
        }
    }
}

/// Stores the failure if it is that of a winner of this very case.
void store_failure(const JobCase& job_case, const Trial& trial, const Environment& environment) {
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

} // namespace

std::vector<Config> share_withdrawals(const JobCase& job_case, const Store& store, const Environment& environment) {
    const fs::path path = lock_path_of(job_case.job().path);
    if (!fs::is_regular_file(path)) {
        return {};
    }
    // A job of many cases comes here for each, so the lock is parsed only if there is something to share.
    const StatusCounts trials = count_trials(store, find_context(store, job_case.context).value_or(0));
    if (trials[static_cast<std::size_t>(Status::wrong)] == 0 && !may_have_withdrawals(path)) {
        return {};
    }
    std::vector<Config> configs;
    visit_locked(job_case, environment, [&](const Winner& winner, std::string& withdrawn) {
        withdrawn = withdrawn.empty() ? why_wrong(store, winner).value_or("") : withdrawn;
        if (!withdrawn.empty()) {
            store_failure(job_case, {configs.emplace_back(winner.config), Status::wrong, withdrawn}, environment);
        }
    });
    return configs;
}

std::optional<Winner> choose_from_store(const JobCase& job_case, const Environment& environment, bool is_current,
                                        std::string* why_not) {
    const std::optional<Store> store = Store::open_to_read(environment.store);
    if (!store) {
        return std::nullopt;
    }
    std::vector<Config> withdrawn;
    if (is_current) {
        record_job(job_case, *store, environment);
        withdrawn = share_withdrawals(job_case, *store, environment);
    }
    const Query query = job_case.query();
    const auto choose_among = [&](const std::vector<StoredContext>& contexts) {
        std::vector<Winner> winners;
        for (auto stored = contexts.rbegin(); stored != contexts.rend(); ++stored) {
            std::ranges::copy_if(
                stored_winners(*store, *stored), std::back_inserter(winners),
                [&](const Winner& winner) { return std::ranges::count(withdrawn, winner.config) == 0; });
        }
        return choose(winners, query, why_not);
    };
    std::optional<Winner> own = choose_among({{find_context(*store, query.context).value_or(0), query.context}});
    return is_exact(own) ? own : choose_among(contexts_of_job(*store, query.context.job));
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
    for (const fs::path& path : job_case.resolver.files()) {
        if (std::ranges::count(paths, path) == 0 && fs::is_regular_file(path)) {
            files.push_back({path.string(), hash_of_data(path)});
        }
    }
    return files;
}

void record_job(const JobCase& job_case, const Store& store, const Environment& environment) {
    // Data files may differ from size to size, so an edit to one is found through the fingerprint.
    const auto without_data = [](Config files) {
        std::erase_if(files, [](const Setting& file) { return to_string(file.value).starts_with(data_hash_mark); });
        return files;
    };
    const Config files = without_data(files_to_record(job_case, store));
    // All sizes are recorded together, so if this one is up to date, the others are too.
    const std::vector<JobVersion> own = job_versions(store, find_context(store, job_case.context).value_or(0));
    if (!own.empty() && own.front().fingerprint == job_case.context.fingerprint &&
        without_data(own.front().files) == files) {
        return;
    }
    std::vector<std::pair<StoredContext, JobVersion>> sizes;
    std::set<std::string> listed;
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
            data_changed |= latest.fingerprint != job_case.context.fingerprint &&
                            size_distance(stored.context.constants, job_case.context.constants) == 0 &&
                            same_setup(device, job_case.context.device);
        }
    }
    std::vector<SeenVersion> changed;
    for (const auto& [stored, latest] : sizes) {
        if (without_data(latest.files) != files || data_changed) {
            if (SeenVersion seen = version_at(stored, job_case, store); seen.version != latest) {
                changed.push_back(std::move(seen));
            }
        }
    }
    try_to_write(environment, [&] {
        std::optional<Store> writable = changed.empty() ? std::nullopt : Store::open_to_update(environment.store);
        // A store of an earlier version is upgraded only where it would otherwise mislead.
        if (!writable &&
            std::ranges::any_of(changed, [&](const SeenVersion& seen) { return withdraws_a_winner(seen, store); })) {
            writable = Store::open_to_write(environment.store);
        }
        if (writable) {
            save_job_versions(*writable, changed);
        }
    });
}

void record_failure(const JobCase& job_case, const Trial& trial, const Environment& environment) {
    withdraw_from_lock(job_case, trial, environment);
    store_failure(job_case, trial, environment);
}

void withdraw_from_lock(const JobCase& job_case, const Trial& trial, const Environment& environment) {
    if (trial.status == Status::wrong) {
        visit_locked(job_case, environment, [&](const Winner& winner, std::string& withdrawn) {
            withdrawn = withdrawn.empty() && same_settings(winner.config, trial.config) ? trial.reason : withdrawn;
        });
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
