// Estimates the hardware counters' figures from a counting build, a time and the device's ceilings.

#include "profiler/classify/figures.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

double real(std::uint64_t count) {
    return static_cast<double>(count);
}

/// The share of `seconds` that an amount takes at a rate, and 0 where the rate is not known.
double load_of(double amount, double rate, double seconds) {
    return rate > 0 && seconds > 0 ? amount / rate / seconds : 0;
}

bool beats_rate(double amount, double rate, double seconds) {
    constexpr double margin = 1.25;
    return load_of(amount, rate, seconds) > margin;
}

double missed_bytes(const WorkCount& work, const DeviceInfo& device) {
    const auto distance = [&](std::uint64_t bytes) {
        return std::abs(std::log(real(bytes) / real(device.cache_bytes)));
    };
    return real(work.missed_bytes.at(std::ranges::min_element(simulated_cache_bytes, {}, distance) -
                                     simulated_cache_bytes.begin()));
}

/// Assumes that each buffer is read at most once and written at most once, since the addresses are unknown.
double compulsory_bytes(const EstimateInputs& inputs) {
    if (!inputs.counted || inputs.counted->opaque_accesses > 0) {
        return inputs.buffer_bytes;
    }
    const double read = real(inputs.counted->bytes_read);
    const double written = real(inputs.counted->bytes_written);
    return std::min(read + written, inputs.buffer_bytes + std::min({read, written, inputs.buffer_bytes / 2}));
}

void estimate_gpu(Figures& figures, const EstimateInputs& inputs, const DeviceInfo& device, const Ceilings& ceilings) {
    const WorkCount work = inputs.counted.value_or(WorkCount{});
    const double seconds = inputs.time_ms / 1e3;
    const double cycles = device.sms * device.clock_hz;
    const auto per_cycle = [&](std::uint64_t count, double rate) {
        return load_of(real(count), rate * cycles, seconds);
    };
    const auto in_unit = [&](const char* precision, std::uint64_t instructions) {
        figures.units[precision] =
            std::max(figures.units[precision],
                     load_of(real(instructions) * 2 * 32, amount_of(ceilings.flops_per_second, precision), seconds));
    };
    in_unit("fp64", work.double_instructions);
    in_unit("fp32", work.half_flops > work.float_flops ? 0 : work.float_instructions);
    // An SM issues four warps a cycle. Its special function unit and its load/store unit each take half a warp a cycle,
    // except that the load/store unit takes a whole warp in the large chips since Hopper.
    const bool wide_loads = device.architecture.starts_with("sm_90") || device.architecture.starts_with("sm_10");
    figures.units["issue"] = per_cycle(work.warp_instructions, 4);
    figures.units["special"] = per_cycle(work.special_instructions, 0.5);
    figures.units["load/store"] = per_cycle(work.memory_instructions, wide_loads ? 1 : 0.5);
    figures.levels["l1"] = std::max(figures.units["load/store"], per_cycle(work.shared_cycles + work.lines, 1));
    figures.levels["l2"] = load_of(real(work.l2_bytes), amount_of(ceilings.bytes_per_second, "l2"), seconds);

    const double rate = std::max(device.rated_bytes_per_second, amount_of(ceilings.bytes_per_second, "dram"));
    if (!inputs.declared_bytes) {
        figures.dram_bytes =
            std::max(missed_bytes(work, device), !inputs.counted || work.opaque_accesses > 0 ? inputs.buffer_bytes : 0);
    }
    // Bytes that would have crossed the memory bus faster than it runs must have come from the cache.
    const bool resident = inputs.follows_another && inputs.job_bytes <= real(device.cache_bytes) / 2;
    if (resident || beats_rate(figures.dram_bytes, rate, seconds)) {
        figures.source = "l2";
        figures.levels["l2"] = std::max(
            figures.levels["l2"], load_of(figures.dram_bytes, amount_of(ceilings.bytes_per_second, "l2"), seconds));
    } else {
        figures.levels["dram"] = load_of(figures.dram_bytes, rate, seconds);
    }

    figures.instructions = real(work.thread_instructions);
    figures.sector_use = share_of(figures.requested_bytes, 32 * real(work.sectors));
    figures.bank_conflicts = share_of(real(work.conflict_cycles), real(work.shared_cycles));
    figures.active_lanes = share_of(real(work.thread_instructions), 32 * real(work.warp_instructions));
}

void estimate_cpu(Figures& figures, const EstimateInputs& inputs, const DeviceInfo& device, const Ceilings& ceilings) {
    const double seconds = inputs.time_ms / 1e3;
    const auto rate = [&](const std::string& level) { return amount_of(ceilings.bytes_per_second, level); };
    if (!inputs.declared_bytes) {
        figures.dram_bytes = compulsory_bytes(inputs);
    }
    const bool resident = std::max(inputs.job_bytes, inputs.buffer_bytes) <= real(device.cache_bytes) / 2;
    const bool may_fit = inputs.buffer_bytes <= real(device.cache_bytes);
    if (resident || (may_fit && beats_rate(figures.dram_bytes, rate("dram"), seconds))) {
        figures.source = "cache";
    }
    figures.levels[figures.source] = load_of(figures.dram_bytes, rate(figures.source), seconds);
    figures.levels["l1"] = load_of(figures.requested_bytes, rate("l1"), seconds);
    figures.instructions = sum_of(figures.flops) / 2;
}

double busiest_share(Amounts& shares) {
    const double most = amount_of(shares, largest_of(shares));
    if (most > 1) {
        // The model overshoots. Scale all shares alike, since what matters is which unit is nearest its peak.
        for (auto& [name, share] : shares) {
            share /= most;
        }
    }
    return most;
}

} // namespace

bool beats_ceilings(const Figures& figures, const Ceilings& ceilings) {
    const double seconds = figures.time_ms / 1e3;
    return (figures.source == "dram" &&
            beats_rate(figures.dram_bytes, amount_of(ceilings.bytes_per_second, "dram"), seconds)) ||
           std::ranges::any_of(figures.flops, [&](const auto& entry) {
               return beats_rate(entry.second, amount_of(ceilings.flops_per_second, entry.first), seconds);
           });
}

Figures estimate_figures(const EstimateInputs& inputs, const DeviceInfo& device, const Ceilings& ceilings) {
    Figures figures{.time_ms = inputs.time_ms};
    if (inputs.counted) {
        const WorkCount& work = *inputs.counted;
        figures.flops = {{"fp16", real(work.half_flops)},
                         {"fp32", real(work.float_flops)},
                         {"fp64", real(work.double_flops)},
                         {"tensor", real(work.tensor_flops)}};
        std::erase_if(figures.flops, [](const auto& entry) { return entry.second <= 0; });
        figures.requested_bytes = real(work.bytes_read + work.bytes_written);
    }
    apply_declared_work(figures, inputs.declared_flops, inputs.declared_bytes);
    for (const auto& [precision, flops] : figures.flops) {
        // The CPU device works on halves as floats.
        const std::string unit = ceilings.flops_per_second.contains(precision) ? precision : "fp32";
        figures.units[unit] += load_of(flops, amount_of(ceilings.flops_per_second, unit), inputs.time_ms / 1e3);
    }
    (device.kind == DeviceKind::cuda ? estimate_gpu : estimate_cpu)(figures, inputs, device, ceilings);

    const double compute = busiest_share(figures.units);
    const double memory = busiest_share(figures.levels);
    const double overshoot = std::min(compute, memory) > 1 ? std::max(compute, memory) : 1;
    if (amount_of(ceilings.bytes_per_second, "dram") > 0) {
        figures.memory = std::min(1.0, memory / overshoot);
        if (inputs.counted || inputs.declared_flops) {
            figures.compute = std::min(1.0, compute / overshoot);
        }
    }
    return figures;
}

} // namespace gputune
