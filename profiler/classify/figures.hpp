#pragma once

#include "profiler/classify/ceilings.hpp"
#include "profiler/device/counter_reading.hpp"
#include "profiler/device/work_count.hpp"

namespace gputune {

/// What one launch did, in the same terms whether it was read from counters or estimated. Shares are 0 to 1.
struct Figures {
    bool from_counters = false;
    double time_ms = 0;

    /// The shares of their peaks that the busiest compute unit and memory level reach. No `compute` means that the
    /// operations could not be counted, and no `memory` that nothing could.
    std::optional<double> compute;
    std::optional<double> memory;
    Amounts units;  ///< The share of each: "issue", "fp32", "fp64", "tensor", "special", "load/store".
    Amounts levels; ///< The share of each, by the names in Ceilings.

    Amounts flops;              ///< By precision, as in Ceilings.
    double instructions = 0;    ///< One for each thread that runs one.
    Amounts instruction_mix;    ///< The same, by class.
    double requested_bytes = 0; ///< What the threads asked of global memory.
    double dram_bytes = 0;
    /// Where `dram_bytes` really come from: a cache, when an estimate finds that the data stays in it.
    std::string source = "dram";

    std::optional<double> achieved_occupancy;
    std::optional<double> sector_use;     ///< Of the bytes in the sectors touched, the share that was asked for.
    std::optional<double> bank_conflicts; ///< Their share of shared memory's cycles.
    std::optional<double> active_lanes;   ///< The share of a warp's threads that run its average instruction.
    std::optional<double> barrier_stalls; ///< The share of a warp's time that it waits at barriers.
};

/// The assembler loads constants with a multiply-add of halves, which the counters take for work. A counting build
/// knows better. Without one, a few such instructions in a kernel that works in another precision are left out.
Figures figures_from_counters(const CounterReading& counters, const std::optional<WorkCount>& counted = {});

/// What an estimate has to go on.
struct EstimateInputs {
    double time_ms = 0;
    std::optional<WorkCount> counted;
    /// The size of the buffers that the launch is given, and of all the job's.
    double buffer_bytes = 0;
    double job_bytes = 0;
    /// Whether an earlier launch of the job has had the chance to leave the data in the cache.
    bool follows_another = false;
    /// The user's own figures for the operations and for the bytes to and from main memory.
    std::optional<double> declared_flops;
    std::optional<double> declared_bytes;
};

Figures estimate_figures(const EstimateInputs& inputs, const DeviceInfo& device, const Ceilings& ceilings);

/// Whether the launch did clearly more than the device was found able to.
bool beats_ceilings(const Figures& figures, const Ceilings& ceilings);

/// Puts the user's own figures in place of the counted ones.
void apply_declared_work(Figures& figures, std::optional<double> flops, std::optional<double> bytes);

/// Nothing when the whole is zero, and never above 1.
std::optional<double> share_of(double part, double whole);

} // namespace gputune
