#pragma once

// Pairs each case of each job with the same case in the baseline, and picks the configuration that each ships.

#include "tuner/engine/compare/job_list.hpp"
#include "tuner/engine/compare/result.hpp"
#include "tuner/engine/job_case.hpp"

namespace gputune::gate {

/// One version of one case.
struct Side {
    JobCase job_case;
    Config config;
    std::string origin; ///< "lock", "store" or "default".
};

struct Pair {
    std::string file;
    std::unique_ptr<Side> now;
    std::unique_ptr<Side> before; ///< Null for a new case, and where there is a `baseline_error`.
    std::string baseline_error;
    std::vector<std::string> notes;
};

struct Pairing {
    std::vector<Pair> pairs;
    std::vector<Vanished> vanished;
};

/// Reads sources and lock files, and runs nothing. `baseline` may be null.
Pairing pair_cases(const std::vector<JobVersions>& jobs, Revision* baseline, const DeviceInfo& device,
                   const Environment& environment);

/// Fills the compile cache on all cores, so that the serial comparisons need not wait for compilers.
void compile_ahead(const std::vector<Pair>& pairs, Executor& executor);

/// Verifies both versions, and times them in turn until it is clear whether the new one is slower.
CaseResult compare(const Pair& pair, Executor& executor, const Policy& policy, const Environment& environment);

} // namespace gputune::gate
