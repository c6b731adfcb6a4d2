#pragma once

// The steps of `tune_job`.

#include "tuner/engine/tune/tune.hpp"

namespace gputune {

/// Searches with what the store knows, stores each trial before it is reported, and stores the winner.
/// `started_ms` is how long the command had run before the evaluator. `stored` is called once the run is in the store.
void run_search(
    Tuning& tuning, const Store& store, Evaluator& evaluator, SearchProblem problem, const TuneRequest& request,
    RunSpec spec, double started_ms, const std::function<void()>& stored = [] {});

/// Whether the stored trials were verified against a default whose output differs from the current default's. The
/// fingerprint misses this when some buffers have an `expect` and the kernel also updates a filled buffer in place,
/// since only a launch shows that it is an output. Costs one launch, unless the current default is known to work.
bool default_output_changed(const std::vector<Trial>& earlier, const JobCase& job_case, const Store& store,
                            Executor& executor);

/// Notes for the user about a finished search, other than its winner: one sentence each.
std::vector<std::string> findings_of(const Tuning& tuning, const JobCase& job_case);

/// Races the most promising configurations on every case, and picks the lowest geometric mean.
std::vector<Candidate> find_overall(const std::vector<Tuning>& tunings, const std::vector<BoundJob>& cases,
                                    const std::vector<Executor*>& executors, const Store& store,
                                    const Environment& environment);

} // namespace gputune
