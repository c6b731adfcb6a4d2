#pragma once

#include "profiler/measure/staged.hpp"
#include "profiler/measure/watch.hpp"

namespace gputune {

/// Queues one run of the staged variant, in whatever way is being verified.
using QueueRun = std::function<void(Staged&)>;

inline void launch_whole(Staged& staged) {
    staged.launch();
}

struct GuardedRun {
    std::vector<Span> spans;
    std::vector<bool> unchanged; ///< For each of Staged::outputs, whether it still holds its fill, bit for bit.
};

/// Restores and poisons the buffers, and runs the variant once. A write into a guard band is a KernelFailure.
GuardedRun run_guarded(Staged& staged, Watch& watch, std::uint8_t poison, const QueueRun& run = launch_whole);

} // namespace gputune
