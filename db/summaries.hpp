#pragma once

// Queries for reports. Trials are streamed, because a store may hold millions.

#include "db/winners.hpp"
#include <functional>

namespace gputune {

struct RunRecord {
    RowId id = 0;
    RowId context = 0;
    std::string started;
    std::string stop; ///< Empty for a run that was interrupted, or is still going.
    std::string commit;
    std::string strategy;
    double space = 0;
    std::vector<Parameter> parameters;
};

/// The result's `space` is the largest of all the context's runs, because their trials are reported together.
RunRecord latest_run(const Store& store, RowId context);
/// Returns the runs oldest first.
std::vector<RunRecord> all_runs(const Store& store);

/// How many trials a context has of each Status.
using StatusCounts = std::array<std::int64_t, status_names.size()>;
StatusCounts count_trials(const Store& store, RowId context);

/// A trial that borrows its strings. `config` and `samples_ms` are JSON.
struct TrialView {
    RowId id = 0;
    std::string_view config;
    Status status = Status::ok;
    std::string_view reason;
    double time_ms = 0;
    double score = 0;
    std::int64_t launches = 0;
    double compile_ms = 0;
    std::string_view samples_ms;
};

/// How many of TrialView's members to fill. Fewer are faster to read.
enum class TrialColumns : std::uint8_t { to_score, to_compile_time, all };

using TrialVisitor = std::function<void(const TrialView&)>;

/// Visits the run's trials, oldest first.
void scan_run(const Store& store, RowId run, TrialColumns reading, const TrialVisitor& visit);
void scan_context(const Store& store, RowId context, TrialColumns reading, const TrialVisitor& visit);
/// Reads only each trial's `config`, in no particular order.
void scan_configs(const Store& store, RowId context, const std::function<void(std::string_view)>& visit);

/// Loads only `config`, `status`, `reason` and `steps`.
Trial load_trial(const Store& store, RowId id);

/// Runs `read` on a consistent snapshot, whatever other processes write meanwhile.
void with_snapshot(const Store& store, const std::function<void()>& read);

} // namespace gputune
