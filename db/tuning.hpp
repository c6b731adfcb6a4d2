#pragma once

// What `tune` writes, and what the next `tune` starts from.

#include "db/context.hpp"
#include "db/store.hpp"
#include "profiler/device/trial.hpp"

namespace gputune {

/// What one search was asked to do.
struct RunSpec {
    std::string commit; ///< Of the job's repository, with "+" after it when files have changed. Empty outside git.
    std::string strategy;
    std::uint64_t seed = 0;
    std::vector<Parameter> parameters;        ///< Includes the device's parameters.
    std::vector<std::string> constraints;     ///< As written in the job.
    double space = 0;                         ///< How many configurations are valid.
    std::vector<std::filesystem::path> files; ///< The sources and headers.
    std::optional<Config> job_default;
    double timeout_ms = 0; ///< Per launch.
};

/// One search in one context. A run that is never finished keeps its trials, and names no winner.
class Run {
public:
    Run(Store store, const Context& context, const RunSpec& spec);

    /// Commits the trial before returning. `elapsed_ms` is the search's clock. An `ok` trial whose time is not positive
    /// and finite, or whose score is not finite, is stored as a crash, so that it can never win.
    void add(const Trial& trial, double elapsed_ms);
    /// `stop` is why the search ended. Throws if the winner's time is not a valid measurement.
    void finish(std::string_view stop, const std::optional<Winner>& winner);

private:
    Store store_;
    RowId id_ = 0;
};

/// Every visit in exactly this context, oldest first, with `reused` set. Leaves out those that should be retried:
/// transient failures, timeouts shorter than `timeout_ms`, a single crash or timeout, and weakly verified runs.
std::vector<Trial> reusable_trials(const Store& store, const Context& context, double timeout_ms = 0);

/// The trials of other contexts with the same job name or a kernel in common, the most closely related first. They have
/// only `config`, `status`, `time_ms`, `score` and `compile_ms`. If this context has weakly verified runs, its own
/// trials come first.
std::vector<std::vector<Trial>> related_histories(const Store& store, const Context& context, std::size_t most = 4);

} // namespace gputune
