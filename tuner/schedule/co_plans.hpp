#pragma once

// The ways to queue a workload on one device.

#include "profiler/protocol/scheduling.hpp"
#include "tuner/schedule/task.hpp"

namespace gputune {

struct CoTask : WorkloadTask {
    Variant variant;               ///< With `expected` from its unsliced run.
    std::optional<Variant> sliced; ///< Empty if the task cannot be sliced.
    double mix_intensity = 1;
    double alone_ms = 0; ///< The time of one copy.
};

/// How a compute-bound task shares the device with a memory-bound one.
struct Overlap {
    bool together = false; ///< Concurrently on two streams, instead of serially.
    /// Whether the compute-bound task has priority. With slices that fill only part of each SM, this keeps both tasks
    /// on every SM, which a GPU otherwise does only at the end of a grid.
    bool urgent = false;
    std::int64_t compute_slice = 0; ///< In blocks; 0 for whole launches.
    std::int64_t memory_slice = 0;
    /// The share of the compute-bound task that is sliced. The rest is launched whole, and runs alone.
    double sliced_share = 1;
    /// If above 0, the `sliced_share` of the compute-bound task gets this many SMs, and the other SMs run the
    /// memory-bound task and then the remainder.
    int partition_sms = 0;
};

struct Pairing {
    std::size_t compute = 0;
    std::optional<std::size_t> memory; ///< Empty for an unpaired task.
    Overlap overlap;
};

/// Pairs tasks as cCUDA does: at each dependency depth, the highest mix intensity goes with the lowest, and so on
/// inwards. The pairings are in execution order.
std::vector<Pairing> pair_tasks(const std::vector<CoTask>& tasks);

/// The overlaps worth timing for a pair. The first is serial, and the second is plain streams.
std::vector<Overlap> overlaps_for(const CoTask& compute, const CoTask& memory, const DeviceInfo& device);

std::vector<Action> serial_plan(const std::vector<CoTask>& tasks);
/// Assigns the copies of all tasks to the device's work queues, round robin.
std::vector<Action> streams_plan(const std::vector<CoTask>& tasks);
/// Without `handovers`, a pair can be timed apart from the tasks that feed it.
std::vector<Action> paired_plan(const std::vector<CoTask>& tasks, const std::vector<Pairing>& pairings,
                                bool handovers = true);

} // namespace gputune
