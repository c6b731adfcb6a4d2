#pragma once

#include "profiler/measure/expectations.hpp"

namespace gputune {

struct VerifiedRun : GuardedRun {
    std::vector<OutputCheck> checks;
};

/// Runs the variant and checks every output. A wrong one is a KernelFailure that names the first wrong element.
VerifiedRun verify(Staged& staged, Watch& watch, const Expectations& expectations, const QueueRun& run = launch_whole);

} // namespace gputune
