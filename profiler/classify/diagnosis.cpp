#include "profiler/classify/diagnosis.hpp"

#include <fmt/core.h>

#include "profiler/device/occupancy.hpp"
#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

constexpr double near_peak = 0.8;
constexpr double busy = 0.6;
// Just under 0.1, so that 70% against 60% counts as a gap despite floating-point rounding.
constexpr double clear_gap = 0.1 - 1e-9;

Verdict busier_side(double compute, double memory) {
    return compute >= memory ? Verdict::compute : Verdict::memory;
}

std::optional<Roofline> roofline_of(const Figures& figures, const Ceilings& ceilings) {
    const double bandwidth = amount_of(ceilings.bytes_per_second, "dram");
    const double float_peak = amount_of(ceilings.flops_per_second, "fp32");
    if (!figures.compute || figures.time_ms <= 0 || bandwidth <= 0 || float_peak <= 0) {
        return std::nullopt;
    }
    const double seconds = figures.time_ms / 1e3;
    Amounts peaks = ceilings.flops_per_second;
    // The counters give tensor utilisation for the type and instructions in use, which no single probe measures.
    if (const double use = amount_of(figures.units, "tensor"); figures.from_counters && use > 0) {
        peaks["tensor"] = amount_of(figures.flops, "tensor") / seconds / use;
    }
    Amounts least_seconds;
    for (const auto& [precision, flops] : figures.flops) {
        const double peak = amount_of(peaks, precision);
        least_seconds[peak > 0 ? precision : "fp32"] += flops / (peak > 0 ? peak : float_peak);
    }
    Roofline roofline{.precision = largest_of(least_seconds), .flops = sum_of(figures.flops)};
    if (roofline.precision.empty()) {
        roofline.precision = "fp32";
    }
    roofline.flops_per_second = roofline.flops / seconds;
    roofline.bytes_per_second = figures.dram_bytes / seconds;
    if (figures.dram_bytes > 0) {
        roofline.intensity = roofline.flops / figures.dram_bytes;
    }
    roofline.ridge = amount_of(peaks, roofline.precision) / bandwidth;
    const double compute_seconds = amount_of(least_seconds, roofline.precision);
    const double memory_seconds =
        figures.dram_bytes / std::max(bandwidth, amount_of(ceilings.bytes_per_second, figures.source));
    roofline.roof_share = std::min(1.0, std::max(compute_seconds, memory_seconds) / seconds);
    // A device at its fp32 peak runs one instruction for every two operations.
    constexpr double highest_mix = 1e4;
    const double instruction_seconds = std::max(compute_seconds, figures.instructions / (float_peak / 2));
    roofline.mix_intensity =
        memory_seconds > 0 ? std::min(highest_mix, instruction_seconds / memory_seconds) : highest_mix;
    return roofline;
}

Verdict verdict_of(const Figures& figures, bool small_grid, const DeviceInfo& device) {
    if (!figures.memory) {
        return Verdict::unknown;
    }
    if (!figures.compute) {
        // High memory utilisation is evidence by itself; low utilisation is inconclusive.
        return gpu_verdict(0, *figures.memory) == Verdict::memory ? Verdict::memory : Verdict::unknown;
    }
    if (device.kind == DeviceKind::cuda) {
        return gpu_verdict(*figures.compute, *figures.memory);
    }
    // So little data fits in a core's private caches, which beat every ceiling, so the shares are meaningless.
    return (small_grid && *figures.memory > *figures.compute) || figures.time_ms < shortest_launch_ms
               ? Verdict::latency
               : cpu_verdict(*figures.compute, *figures.memory);
}

} // namespace

Verdict gpu_verdict(double compute, double memory) {
    if (!std::isfinite(compute + memory)) {
        return Verdict::unknown;
    }
    const double most = std::max(compute, memory);
    if (most < busy) {
        return Verdict::latency;
    }
    return most >= near_peak || std::abs(compute - memory) >= clear_gap ? busier_side(compute, memory)
                                                                        : Verdict::balanced;
}

Verdict cpu_verdict(double compute, double memory) {
    constexpr double idle_memory = 0.2;
    constexpr double idle_core = 0.01;
    if (!(std::max(compute, memory) < busy)) {
        return gpu_verdict(compute, memory);
    }
    const Verdict side = busier_side(compute, memory);
    return (side == Verdict::memory ? memory < idle_memory : compute < idle_core) ? Verdict::latency : side;
}

Diagnosis diagnose(const StepFacts& facts, const std::optional<Figures>& figures, const DeviceInfo& device,
                   const Ceilings& ceilings, const Knobs& knobs) {
    Diagnosis diagnosis{.residency = residency_of(facts, device), .figures = figures};
    if (figures) {
        const bool small_grid = diagnosis.residency ? diagnosis.residency->waves < 1 : volume(facts.grid) < device.sms;
        diagnosis.verdict = verdict_of(*figures, small_grid, device);
        diagnosis.roofline = roofline_of(*figures, ceilings);

        if (diagnosis.verdict == Verdict::memory) {
            diagnosis.limit = largest_of(figures->levels);
        } else if (diagnosis.verdict == Verdict::compute) {
            diagnosis.limit = largest_of(figures->units);
        } else if (diagnosis.verdict == Verdict::latency && small_grid) {
            diagnosis.limit = "grid too small";
        }
    }
    diagnosis.advice = advise(facts, diagnosis, device, knobs);
    return diagnosis;
}

std::string spoken_name(const std::string& limit) {
    static const std::map<std::string, std::string> names = {
        {"dram", "DRAM"}, {"l2", "L2"}, {"l1", "L1"}, {"special", "special function"}, {"issue", "instruction issue"}};
    const auto found = names.find(limit);
    return found == names.end() ? limit : found->second;
}

std::string percent(double share) {
    return fmt::format("{:.0f}%", 100 * share);
}

std::string verdict_text(const Diagnosis& diagnosis) {
    return verdict_text(std::string(name_of(diagnosis.verdict)), diagnosis.limit);
}

std::string verdict_text(const std::string& verdict, const std::string& limit) {
    return limit.empty() ? verdict : verdict + " (" + spoken_name(limit) + ")";
}

std::optional<Residency> residency_of(const StepFacts& facts, const DeviceInfo& device) {
    const std::int64_t threads = volume(facts.block);
    const bool described = device.sms > 0 && device.max_threads_per_sm > 0 && !device.architecture.empty();
    const Occupancy now =
        described ? occupancy_of(device, facts.resources, threads, facts.dynamic_shared) : Occupancy{};
    if (now.blocks_per_sm == 0) {
        return std::nullopt;
    }
    Residency residency{now.share, now.blocks_per_sm, now.limited_by,
                        static_cast<double>(volume(facts.grid)) / (now.blocks_per_sm * device.sms)};
    // Shared memory per block is assumed constant, though a kernel may size it by its block.
    constexpr double clearly_more = 1.2;
    const auto distance = [&](int size) { return std::abs(std::log(static_cast<double>(size) / threads)); };
    const int most = facts.resources.max_threads > 0 ? facts.resources.max_threads : device.max_threads_per_block;
    for (int size = device.warp_size; size <= most; size += device.warp_size) {
        const double share = occupancy_of(device, facts.resources, size, facts.dynamic_shared).share;
        if (share >= clearly_more * now.share &&
            (share > residency.better_occupancy ||
             (share == residency.better_occupancy && distance(size) < distance(residency.better_block)))) {
            residency.better_block = size;
            residency.better_occupancy = share;
        }
    }
    return residency;
}

} // namespace gputune
