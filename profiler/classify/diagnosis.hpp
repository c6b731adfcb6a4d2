#pragma once

#include "profiler/classify/figures.hpp"
#include "profiler/classify/verdict.hpp"
#include "profiler/device/trial.hpp"

#include <set>

namespace gputune {

/// A launch that takes less is mostly its own fixed cost.
constexpr double shortest_launch_ms = 0.004;

/// How a launch fills a GPU, from its shape and resources alone.
struct Residency {
    double occupancy = 0; ///< Theoretical, 0 to 1.
    int blocks_per_sm = 0;
    std::string limit; ///< What caps the occupancy; empty when it is full.
    double waves = 0;  ///< The grid, over the blocks that the device holds at once.
    /// The nearest block size that gives clearly more, if any does.
    int better_block = 0;
    double better_occupancy = 0;
};

/// Nothing on the CPU, or where the GPU is not known.
std::optional<Residency> residency_of(const StepFacts& facts, const DeviceInfo& device);

struct Roofline {
    std::string precision; ///< That which takes the longest at its peak.
    double flops = 0;
    double flops_per_second = 0;
    double bytes_per_second = 0;
    std::optional<double> intensity; ///< Operations for each byte of main memory; nothing without such bytes.
    double ridge = 0;                ///< The intensity at which this device turns from memory to compute.
    double roof_share = 0;           ///< Of what the roof allows at this intensity.
    /// Instructions of every kind for each byte of main memory, over the same for the device at its peaks. Below 1 a
    /// kernel leaves the cores to others, and above 1 the memory.
    double mix_intensity = 0;
};

/// The job's parameters, by what they change. A program has none.
struct Knobs {
    std::vector<std::string> block;
    std::vector<std::string> grid; ///< Only the grid: the work of a thread.
    std::vector<std::string> code; ///< Neither.
    /// Those that have no smaller value, and no larger one.
    std::set<std::string> at_lowest;
    std::set<std::string> at_highest;
};

struct Diagnosis {
    Verdict verdict = Verdict::unknown;
    /// For `memory` the level, for `compute` the unit, and for `latency` perhaps "grid too small".
    std::string limit;
    std::optional<Residency> residency;
    std::optional<Figures> figures;
    std::optional<Roofline> roofline;
    std::vector<std::string> advice; ///< At most two sentences, the most promising first.
};

Diagnosis diagnose(const StepFacts& facts, const std::optional<Figures>& figures, const DeviceInfo& device,
                   const Ceilings& ceilings, const Knobs& knobs = {});

/// "memory (DRAM)", "latency (grid too small)"
std::string verdict_text(const Diagnosis& diagnosis);
std::string verdict_text(const std::string& verdict, const std::string& limit);
/// A memory level or a unit, as a sentence names it.
std::string spoken_name(const std::string& limit);
/// "91%"
std::string percent(double share);

} // namespace gputune
