#include "profiler/classify/figures.hpp"

#include "profiler/device/metrics.hpp"

#include <algorithm>

namespace gputune {
namespace {

Amounts counted_flops(const Amounts& values, const std::optional<WorkCount>& counted) {
    const auto flops = [&](const std::string& type, const std::string& packed = "") {
        const auto count = [&](const char* name) { return amount_of(values, metric::executed(type + name + packed)); };
        return count("add") + count("mul") + 2 * count("fma");
    };
    // An instruction on halves works on a pair of them.
    Amounts all = {{"fp16", 2 * flops("h")}, {"fp32", flops("f") + 2 * flops("f", "2")}, {"fp64", flops("d")}};
    const double half_fmas = amount_of(values, metric::executed("hfma"));
    if (counted) {
        all["fp16"] = static_cast<double>(counted->half_flops);
    } else if (flops("h") == 2 * half_fmas && half_fmas < amount_of(values, metric::thread_instructions) / 10 &&
               all["fp32"] + all["fp64"] > 0) {
        all.erase("fp16");
    }
    for (const auto& [name, value] : values) {
        if (name.starts_with(metric::tensor_operations_prefix)) {
            all["tensor"] += value;
        }
    }
    std::erase_if(all, [](const auto& entry) { return entry.second <= 0; });
    return all;
}

} // namespace

std::optional<double> share_of(double part, double whole) {
    return whole > 0 ? std::optional(std::clamp(part / whole, 0.0, 1.0)) : std::nullopt;
}

Figures figures_from_counters(const CounterReading& counters, const std::optional<WorkCount>& counted) {
    const Amounts& values = counters.values;
    const auto value = [&](const std::string& name) { return amount_of(values, name); };
    const auto percent = [&](const char* name) { return value(name) / 100; };
    Figures figures{
        .from_counters = true,
        .time_ms = value(metric::duration_ns) / 1e6,
        .compute = percent(metric::compute),
        .memory = percent(metric::memory),
        .units = {{"issue", percent(metric::issue)},
                  {"fp64", percent(metric::double_unit)},
                  {"tensor", percent(metric::tensor)},
                  {"special", percent(metric::special_unit)},
                  {"load/store", percent(metric::load_store_unit)}},
        .levels = {{"dram", percent(metric::dram)}, {"l2", percent(metric::l2)}, {"l1", percent(metric::l1)}},
        .flops = counted_flops(values, counted),
        .instructions = value(metric::thread_instructions),
        .requested_bytes = value(metric::requested_bytes),
        .dram_bytes = value(metric::dram_bytes),
        .achieved_occupancy = percent(metric::occupancy),
        .sector_use = share_of(value(metric::requested_bytes), 32 * value(metric::sectors)),
        .bank_conflicts = share_of(value(metric::conflict_cycles), value(metric::shared_cycles)),
        .active_lanes = share_of(value(metric::thread_instructions), 32 * value(metric::warp_instructions)),
        .barrier_stalls = share_of(value(metric::barrier_cycles_per_issue), value(metric::cycles_per_issue))};
    for (const std::string_view name : metric::instruction_classes) {
        if (const double count = value(metric::executed(name)); count > 0) {
            figures.instruction_mix[std::string(name.starts_with("inter_thread") ? "shuffle" : name)] = count;
        }
    }
    return figures;
}

void apply_declared_work(Figures& figures, std::optional<double> flops, std::optional<double> bytes) {
    if (flops) {
        const std::string precision = largest_of(figures.flops);
        figures.flops = {{precision.empty() ? "fp32" : precision, *flops}};
    }
    figures.dram_bytes = bytes.value_or(figures.dram_bytes);
}

} // namespace gputune
