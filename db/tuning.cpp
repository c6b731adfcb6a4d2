#include "db/tuning.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"
#include "db/winners.hpp"
#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace gputune {
namespace {

bool is_measurement(double time_ms, double score) {
    return time_ms > 0 && std::isfinite(time_ms) && std::isfinite(score);
}

Cell cell_if(bool present, Cell cell) {
    return present ? cell : nullptr;
}

/// Another program on the device, or a busy machine, can cause these.
bool may_be_chance(Status status) {
    return status == Status::crash || status == Status::timeout;
}

bool may_pass_now(const Trial& trial, bool has_longer_timeout) {
    switch (trial.cause) {
    case Cause::configuration:
    case Cause::rejected_by_source:
    case Cause::differs_from_reference: return false;
    case Cause::launch_timeout: return has_longer_timeout;
    case Cause::unknown: return trial.status != Status::wrong && trial.status != Status::crash;
    case Cause::missing_file:
    case Cause::out_of_memory:
    case Cause::toolchain: break;
    }
    return true;
}

/// Loads the earliest trials, which are the most varied, and the best of the rest.
std::vector<Trial> load_history(const Store& store, RowId context) {
    constexpr std::int64_t most = 2000;
    std::vector<Trial> trials;
    store.connection().query(
        "WITH own AS MATERIALIZED (SELECT t.id, score FROM runs r JOIN trials t ON run_id = r.id WHERE context_id = "
        "?1) "
        "SELECT config, status, time_ms, score, compile_ms FROM trials WHERE id IN ("
        "SELECT * FROM (SELECT id FROM own ORDER BY id LIMIT ?2) UNION "
        "SELECT * FROM (SELECT id FROM own WHERE score NOTNULL ORDER BY score LIMIT ?2)) ORDER BY id",
        {context, most}, [&](const ResultRow& row) {
            trials.push_back({.config = decode_config(row.view(0)),
                              .status = status_named(row.view(1)),
                              .time_ms = row.number(2),
                              .score = row.number(3),
                              .compile_ms = row.number(4)});
        });
    return trials;
}

} // namespace

Run::Run(Store store, const Context& context, const RunSpec& spec) : store_(std::move(store)) {
    Config files;
    for (const fs::path& file : spec.files) {
        files.push_back({fs::absolute(file).string(), hash_bytes(read_file(file))});
    }
    store_.connection().transaction([&] {
        id_ = store_.connection().insert(
            "INSERT INTO runs (context_id, git_commit, strategy, seed, space, parameters, constraints, files, "
            "job_default, timeout_ms) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            {save_context(store_, context), spec.commit, spec.strategy, static_cast<std::int64_t>(spec.seed),
             std::min(spec.space, 1e300), encode(spec.parameters), encode(spec.constraints), encode(files),
             cell_if(spec.job_default.has_value(), encode(spec.job_default.value_or(Config{}))), spec.timeout_ms});
    });
}

void Run::add(const Trial& trial, double elapsed_ms) {
    Status status = trial.status;
    std::string reason = trial.reason;
    if (status == Status::ok && !is_measurement(trial.time_ms, trial.score)) {
        status = Status::crash;
        reason = fmt::format("a time of {} ms with a score of {} is no measurement", trial.time_ms, trial.score);
    }
    const bool ok = status == Status::ok;
    std::vector<double> samples = trial.samples_ms;
    std::erase_if(samples, [&](double sample) { return !ok || !is_measurement(sample, 0); });
    store_.connection().execute(
        "INSERT INTO trials (run_id, config, status, reason, time_ms, score, launches, compile_ms, elapsed_ms, reused, "
        "identity, samples_ms, steps, cause) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {id_, encode(trial.config), name_of(status), cell_if(!ok, reason), cell_if(ok, trial.time_ms),
         cell_if(ok, trial.score), std::int64_t{trial.launches}, trial.compile_ms, elapsed_ms,
         std::int64_t{trial.reused ? 1 : 0}, trial.identity, encode(samples), encode(trial.steps),
         cell_if(!ok, cause_names.at(static_cast<std::size_t>(trial.cause)))});
}

void Run::finish(std::string_view stop, const std::optional<Winner>& winner) {
    if (winner && !is_measurement(winner->time_ms.value, winner->score)) {
        throw SystemError("a time of {} ms is no measurement, so {} cannot be the winner", winner->time_ms.value,
                          to_string(winner->config));
    }
    Connection& connection = store_.connection();
    connection.transaction([&] {
        connection.execute("UPDATE runs SET ended = strftime('%Y-%m-%dT%H:%M:%SZ'), stop = ? WHERE id = ?",
                           {stop, id_});
        if (!winner) {
            return;
        }
        const Interval speedup = winner->speedup.value_or(Interval{NAN, NAN, NAN});
        std::vector<Config> ties;
        std::ranges::transform(winner->ties, std::back_inserter(ties), &Candidate::config);
        connection.execute(
            "INSERT INTO winners (run_id, config, time_ms, time_low_ms, time_high_ms, score, default_config, "
            "default_ms, speedup, speedup_low, speedup_high, ties, steps) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            {id_, encode(winner->config), winner->time_ms.value, winner->time_ms.low, winner->time_ms.high,
             winner->score,
             cell_if(winner->default_config.has_value(), encode(winner->default_config.value_or(Config{}))),
             winner->default_ms.value_or(NAN), speedup.value, speedup.low, speedup.high, encode(ties),
             encode(winner->steps)});
    });
}

std::vector<Trial> reusable_trials(const Store& store, const Context& context, double timeout_ms) {
    struct Failures {
        int running = 0;        ///< Crashes and timeouts since the configuration last worked.
        bool confirmed = false; ///< Whether it ever gave wrong output, or failed twice in a row.
    };
    std::unordered_map<std::string, Failures> failures;
    std::vector<std::pair<Trial, const Failures*>> visits;
    store.connection().query("SELECT config, status, reason, samples_ms, time_ms, score, launches, compile_ms, steps, "
                             "identity, cause, timeout_ms "
                             "FROM runs r JOIN trials t ON run_id = r.id WHERE context_id = ? "
                             "AND NOT (weakly_verified AND status IN ('ok', 'wrong')) ORDER BY r.id, t.id",
                             {find_context(store, context).value_or(0)}, [&](const ResultRow& row) {
                                 Trial trial{decode_config(row.view(0)),
                                             status_named(row.view(1)),
                                             row.text(2),
                                             decode_numbers(row.view(3)),
                                             row.number(4),
                                             row.number(5),
                                             static_cast<int>(row.integer(6)),
                                             row.number(7),
                                             decode_steps(row.view(8)),
                                             row.text(9),
                                             true};
                                 trial.cause =
                                     trial.status == Status::ok ? Cause::configuration : cause_named(row.view(10));
                                 if (may_pass_now(trial, row.number(11) < timeout_ms)) {
                                     return;
                                 }
                                 Failures& own = failures[row.text(0)];
                                 own.running = may_be_chance(trial.status) ? own.running + 1 : 0;
                                 own.confirmed = own.confirmed || own.running > 1 || trial.status == Status::wrong;
                                 visits.emplace_back(std::move(trial), &own);
                             });
    std::vector<Trial> trials;
    for (auto& [trial, own] : visits) {
        if (own->confirmed || (own->running == 0 && !may_be_chance(trial.status))) {
            trials.push_back(std::move(trial));
        }
    }
    return trials;
}

std::vector<std::vector<Trial>> related_histories(const Store& store, const Context& context, std::size_t most) {
    constexpr std::int64_t considered = 500;
    std::vector<std::string> names = context.kernels;
    names.insert(names.begin(), context.job);
    const std::optional<RowId> own = find_context(store, context);
    std::vector<StoredContext> related;
    for (const std::string& name : names) {
        for (StoredContext& stored : recent_contexts(store, name, considered)) {
            if (stored.id != own && std::ranges::count(related, stored.id, &StoredContext::id) == 0) {
                related.push_back(std::move(stored));
            }
        }
    }
    std::ranges::stable_sort(related, {},
                             [&](const StoredContext& stored) { return context_distance(stored.context, context); });

    bool has_weak_runs = false;
    store.connection().query("SELECT 1 FROM runs WHERE context_id = ? AND weakly_verified LIMIT 1", {own.value_or(0)},
                             [&](const ResultRow&) { has_weak_runs = true; });
    if (has_weak_runs) {
        related.insert(related.begin(), {*own, context});
    }

    std::vector<std::vector<Trial>> histories;
    for (auto next = related.begin(); next != related.end() && histories.size() < most; ++next) {
        std::vector<Trial> history = load_history(store, next->id);
        if (std::ranges::count(history, Status::ok, &Trial::status) != 0) {
            histories.push_back(std::move(history));
        }
    }
    return histories;
}

} // namespace gputune
