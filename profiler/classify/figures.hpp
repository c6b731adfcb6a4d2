#pragma once

#include "profiler/classify/ceilings.hpp"
#include "profiler/device/work_count.hpp"

namespace gputune {

/// What one launch did, in the same terms whether it was read from counters or estimated. Shares are 0 to 1.
struct Figures {
    bool from_counters = false;
    double time_ms = 0;

    /// Utilisation of the busiest compute unit and memory level. `compute` is empty if the operations could not be
    /// counted, and `memory` if nothing could be counted.
    std::optional<double> compute;
    std::optional<double> memory;
    Amounts units;  ///< Utilisation by unit: "issue", "fp32", "fp64", "tensor", "special", "load/store".
    Amounts levels; ///< Utilisation by memory level, named as in Ceilings.

    Amounts flops;              ///< By precision, as in Ceilings.
    double instructions = 0;    ///< Counted per thread.
    Amounts instruction_mix;    ///< The same, by class.
    double requested_bytes = 0; ///< Bytes that threads requested from global memory.
    double dram_bytes = 0;
    /// The level that serves `dram_bytes`: a cache, if the estimate finds that the data stays resident in it.
    std::string source = "dram";

    std::optional<double> achieved_occupancy;
    std::optional<double> sector_use;     ///< The requested share of the bytes in the sectors touched.
    std::optional<double> bank_conflicts; ///< The share of shared-memory cycles lost to bank conflicts.
    std::optional<double> active_lanes;   ///< The average share of a warp's threads that are active.
    std::optional<double> barrier_stalls; ///< The share of a warp's time that it waits at barriers.
};

/// ptxas loads constants with a half-precision FMA, which the counters count as work but a counting build does not.
/// Without a counting build, a few such instructions are ignored in a kernel that works in another precision.
Figures figures_from_counters(const CounterReading& counters, const std::optional<WorkCount>& counted = {});

struct EstimateInputs {
    double time_ms = 0;
    std::optional<WorkCount> counted;
    /// The total size of the launch's buffers, and of all the job's buffers.
    double buffer_bytes = 0;
    double job_bytes = 0;
    /// Whether an earlier launch of the job may have left the data in the cache.
    bool follows_another = false;
    /// The user's own figures for the operations and for the bytes to and from main memory.
    std::optional<double> declared_flops;
    std::optional<double> declared_bytes;
};

Figures estimate_figures(const EstimateInputs& inputs, const DeviceInfo& device, const Ceilings& ceilings);

/// Whether the launch clearly exceeded the device's ceilings.
bool beats_ceilings(const Figures& figures, const Ceilings& ceilings);

/// Replaces the counted figures with the user's declared ones.
void apply_declared_work(Figures& figures, std::optional<double> flops, std::optional<double> bytes);

/// Nothing when the whole is zero, and never above 1.
std::optional<double> share_of(double part, double whole);

} // namespace gputune
