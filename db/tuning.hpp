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
    std::vector<Parameter> parameters;        ///< The space's, with the device's own.
    std::vector<std::string> constraints;     ///< As the job spells them.
    double space = 0;                         ///< How many configurations are valid.
    std::vector<std::filesystem::path> files; ///< The sources and headers.
    std::optional<Config> job_default;
    double timeout_ms = 0; ///< For one launch.
};

/// One search in one context. A run that is never finished keeps its trials, and names no winner.
class Run {
public:
    Run(Store store, const Context& context, const RunSpec& spec);

    /// Committed before it returns. `elapsed_ms` is the search's clock. An `ok` trial whose time is not positive and
    /// finite, or whose score is not finite, is stored as a crash, so that it can never win.
    void add(const Trial& trial, double elapsed_ms);
    /// `stop` is why the search ended. Throws when the winner's time is no measurement.
    void finish(std::string_view stop, const std::optional<Winner>& winner);

private:
    Store store_;
    RowId id_ = 0;
};

/// Every visit of this very context, oldest first, with `reused` set, less those that deserve another try. Those are a
/// failure whose cause may have passed, a timeout shorter than `timeout_ms`, a lone crash or timeout, and the results
/// of runs that were weakly verified.
std::vector<Trial> reusable_trials(const Store& store, const Context& context, double timeout_ms = 0);

/// The trials of other contexts with the same job name or a kernel in common, the most closely related first. They have
/// only `config`, `status`, `time_ms`, `score` and `compile_ms`. A context with weakly verified runs is its own
/// closest relation.
std::vector<std::vector<Trial>> related_histories(const Store& store, const Context& context, std::size_t most = 4);

} // namespace gputune
