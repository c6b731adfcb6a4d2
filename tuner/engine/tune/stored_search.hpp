#pragma once

// The parts that `tune_job` is made of.

#include "tuner/engine/tune/tune.hpp"

namespace gputune {

/// Searches with what the store knows, stores each trial before it is reported, and stores the winner.
/// `started_ms` is how long the command had run before the evaluator. `stored` is called once the run is in the store.
void run_search(
    Tuning& tuning, const Store& store, Evaluator& evaluator, SearchProblem problem, const TuneRequest& request,
    RunSpec spec, double started_ms, const std::function<void()>& stored = [] {});

/// Whether the stored trials were verified against a default that computes something else than today's. A job's
/// fingerprint cannot tell where some buffers have an `expect` and the kernel also changes a filled one in place, since
/// only a launch shows that this is no input. Unless today's default is known to work, it costs one launch.
bool had_another_truth(const std::vector<Trial>& earlier, const JobCase& job_case, const Store& store,
                       Executor& executor);

/// What the user should know of a finished search of a job, beyond its winner: a sentence each.
std::vector<std::string> findings_of(const Tuning& tuning, const JobCase& job_case);

/// Races the most promising configurations on every case, and picks the lowest geometric mean.
std::vector<Candidate> find_overall(const std::vector<Tuning>& tunings, const std::vector<BoundJob>& cases,
                                    const std::vector<Executor*>& executors, const Store& store,
                                    const Environment& environment);

} // namespace gputune
