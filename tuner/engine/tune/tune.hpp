#pragma once

// Searches a job or a recording with what the store knows, and stores what it finds.

#include "db/profiles.hpp"
#include "tuner/cluster/device_pool.hpp"
#include "tuner/engine/job_case.hpp"
#include "tuner/search/search.hpp"

namespace gputune {

/// What one device did for a search that several shared.
struct WorkerShare {
    std::string name;
    std::size_t visits = 0;
    std::optional<double> bias; ///< Its time over the first device's, where that was measured.
};

struct Tuning {
    struct Entry {
        Trial trial;
        Phase phase;
        std::optional<Config> leader;
        double elapsed_ms; ///< Since the command started, or on a recording's clock.
    };

    Context context;
    Space space;
    std::optional<Config> default_config;
    std::vector<WorkerShare> workers; ///< The identical devices that share it, in the order of Trial::device.
    std::string tag;                  ///< Distinguishes it from searches on other kinds of device, if any.
    std::vector<Entry> entries;
    SearchResult result;
    std::string truth; ///< What results were checked against. Empty for a replay.
    std::vector<std::string> notes;
    /// What limits each kernel, before and after.
    std::vector<KernelRecord> default_verdicts;
    std::vector<KernelRecord> best_verdicts;

    /// The visit that last verified the winner. Null if there is none, as in a replay.
    [[nodiscard]] const Trial* verified_winner() const;
    /// The latest visit to each configuration.
    [[nodiscard]] std::vector<const Trial*> latest_trials() const;
};

/// A job's searches on one kind of device.
struct JobTuning {
    std::vector<Tuning> cases;
    /// For a job with several cases: the best single configuration for all, with its race result on each. Its `speedup`
    /// is over that case's own winner. Empty if none is valid and correct on all.
    std::vector<Candidate> overall;
};

struct TuneRequest {
    SearchOptions options; ///< The budget is divided among a job's cases.
    bool job_parameters_only = false;
    bool give_verdicts = true;
    Stopwatch clock; ///< Started with the command.
    /// Called as each search starts. The returned listener gets each trial once it is stored, until the search ends.
    std::function<TrialListener(const Tuning&)> started = [](const Tuning&) { return TrialListener(); };
    /// Called as each search ends, so that its result is seen even if a later one is interrupted.
    std::function<void(const Tuning&)> finished = [](const Tuning&) {};
};

struct TuneResult {
    std::vector<JobTuning> kinds;
    std::exception_ptr failure; ///< An error in one kind's search. The others keep their results.
};

/// The kinds of device are searched at the same time, and learn from each other through the store.
TuneResult tune_job(const Job& job, const cluster::DevicePool& pool, const TuneRequest& request,
                    const Environment& environment);

/// With a coordinator, its ranks replay the launches, each as a worker on the simulated clock.
Tuning tune_recording(const fs::path& path, cluster::Coordinator* coordinator, const TuneRequest& request,
                      const Environment& environment);

} // namespace gputune
