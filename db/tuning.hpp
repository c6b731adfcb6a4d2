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
    std::vector<Parameter> parameters;    ///< The space's, with the device's own.
    std::vector<std::string> constraints; ///< As the job spells them.
    double space = 0;                     ///< How many configurations are valid.
    /// The sources and headers. libgputune calls the winner stale once one of these that it can read has changed.
    std::vector<std::filesystem::path> files;
};

/// A measured value and its 95% confidence interval.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;
};

struct Winner {
    Config config;
    Estimate time_ms;
    double score = 0;
    std::vector<StepFacts> steps; ///< Its launches: block, grid and shared memory. Empty in a replay.
    std::optional<Config> default_config;
    std::optional<double> default_ms; ///< Nothing when the default failed.
    std::optional<Estimate> speedup;
    std::vector<Config> ties;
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

/// Every visit of this very context, oldest first, with `reused` set. A configuration whose one crash or timeout has
/// not been tried again is left out, and so is such a failure once a later visit has worked. So are the results of runs
/// that were weakly verified.
std::vector<Trial> reusable_trials(const Store& store, const Context& context);

/// The winner that stands in this very context.
std::optional<Winner> stored_winner(const Store& store, const Context& context);

/// The trials of other contexts with the same job name or a kernel in common, the most closely related first. They have
/// only `config`, `status`, `time_ms`, `score` and `compile_ms`. A context with weakly verified runs is its own
/// closest relation.
std::vector<std::vector<Trial>> related_histories(const Store& store, const Context& context, std::size_t most = 4);

} // namespace gputune
