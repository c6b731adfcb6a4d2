#pragma once

// The ways to queue a workload on one device.

#include "profiler/protocol/scheduling.hpp"
#include "tuner/schedule/task.hpp"

namespace gputune {

struct CoTask : WorkloadTask {
    Variant variant;               ///< With `expected` from its unsliced run.
    std::optional<Variant> sliced; ///< Nothing where it may not be cut.
    double mix_intensity = 1;
    double alone_ms = 0; ///< Of one copy.
};

/// How a task that leans on the cores shares the device with one that leans on memory.
struct Overlap {
    bool together = false; ///< On two streams, and not in turn.
    /// Whether the cores' task goes first wherever there is room. With slices that fill only part of each SM, that
    /// keeps both on every SM, which a GPU left to itself does only at the end of a grid.
    bool urgent = false;
    std::int64_t compute_slice = 0; ///< In blocks; 0 for whole launches.
    std::int64_t memory_slice = 0;
    /// How much of the cores' task is sliced. The rest has the device to itself, and is launched whole.
    double sliced_share = 1;
    /// If above 0, the `sliced_share` of the cores' task has this many SMs to itself, and the other SMs run the
    /// memory's task and then the rest.
    int partition_sms = 0;
};

struct Pairing {
    std::size_t compute = 0;
    std::optional<std::size_t> memory; ///< Nothing for the odd one out.
    Overlap overlap;
};

/// After cCUDA: among tasks that are equally far down the dependencies, the highest mix intensity goes with the lowest,
/// and so on inwards. In the order in which they run.
std::vector<Pairing> pair_tasks(const std::vector<CoTask>& tasks);

/// Those worth timing for a pair. The first is "in turn", and the second plain streams.
std::vector<Overlap> overlaps_for(const CoTask& compute, const CoTask& memory, const DeviceInfo& device);

std::vector<Action> serial_plan(const std::vector<CoTask>& tasks);
/// Each copy of each task on the next of the device's work queues.
std::vector<Action> streams_plan(const std::vector<CoTask>& tasks);
/// Without `handovers`, a pair can be timed apart from the tasks that feed it.
std::vector<Action> paired_plan(const std::vector<CoTask>& tasks, const std::vector<Pairing>& pairings,
                                bool handovers = true);

} // namespace gputune
