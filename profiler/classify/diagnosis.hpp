#pragma once

#include "profiler/classify/figures.hpp"
#include "profiler/device/trial.hpp"

#include <array>
#include <cstdint>
#include <set>
#include <string_view>

namespace gputune {

enum class Verdict : std::uint8_t { memory, compute, balanced, latency, unknown };

constexpr std::string_view name_of(Verdict verdict) {
    constexpr std::array<std::string_view, 5> names = {"memory", "compute", "balanced", "latency", "unknown"};
    return names.at(static_cast<std::size_t>(verdict));
}

/// Nsight Compute's rule, from the busiest compute unit's and the busiest memory level's share of its peak (0 to 1).
Verdict gpu_verdict(double compute, double memory);

/// A core hides no latency behind other warps, and only its floating-point work is counted, so few kernels come near
/// either peak. The nearer roof decides, unless the kernel is below the ridge and yet leaves memory idle.
Verdict cpu_verdict(double compute, double memory);

/// A shorter launch is mostly launch overhead.
constexpr double shortest_launch_ms = 0.004;

/// How a launch fills a GPU, from its shape and resources alone.
struct Residency {
    double occupancy = 0; ///< Theoretical, 0 to 1.
    int blocks_per_sm = 0;
    std::string limit; ///< What caps the occupancy; empty when it is full.
    double waves = 0;  ///< The grid's blocks divided by the blocks resident at once.
    /// The nearest block size with clearly higher occupancy, if there is one.
    int better_block = 0;
    double better_occupancy = 0;
};

/// Nothing on the CPU, or where the GPU is not known.
std::optional<Residency> residency_of(const StepFacts& facts, const DeviceInfo& device);

struct Roofline {
    std::string precision; ///< The precision that takes longest at its peak rate.
    double flops = 0;
    double flops_per_second = 0;
    double bytes_per_second = 0;
    std::optional<double> intensity; ///< Operations per byte of DRAM traffic; nothing if there is no traffic.
    double ridge = 0;                ///< The intensity at which this device turns from memory- to compute-bound.
    double roof_share = 0;           ///< The achieved share of the roofline at this intensity.
    /// Instructions of all kinds per byte of DRAM traffic, relative to the same ratio at the device's peaks. Below 1
    /// the kernel leaves compute capacity for other kernels; above 1, memory bandwidth.
    double mix_intensity = 0;
};

/// The job's parameters, grouped by what they change. Empty for a traced program.
struct Knobs {
    std::vector<std::string> block;
    std::vector<std::string> grid; ///< These change only the grid, and so the work per thread.
    std::vector<std::string> code; ///< These change neither the block nor the grid.
    /// The parameters that are already at their lowest value, and at their highest.
    std::set<std::string> at_lowest;
    std::set<std::string> at_highest;
};

struct Diagnosis {
    Verdict verdict = Verdict::unknown;
    /// The memory level if memory-bound, the unit if compute-bound, and perhaps "grid too small" if latency-bound.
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
/// The display name of a memory level or unit.
std::string spoken_name(const std::string& limit);
/// "91%"
std::string percent(double share);

/// One or two sentences, each with the figure that prompts it and, where the job has one, the parameter to try.
std::vector<std::string> advise(const StepFacts& facts, const Diagnosis& diagnosis, const DeviceInfo& device,
                                const Knobs& knobs);

} // namespace gputune
