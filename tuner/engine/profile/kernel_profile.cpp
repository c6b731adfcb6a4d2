#include "tuner/engine/profile/kernel_profile.hpp"
#include "profiler/base/statistics.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

Json or_null(std::optional<double> value) {
    return value ? Json(*value) : Json();
}

void add_residency(Json& json, const Residency& residency) {
    json["occupancy"] = residency.occupancy;
    json["occupancy_limit"] = residency.limit;
    json["blocks_per_sm"] = residency.blocks_per_sm;
    json["waves"] = residency.waves;
    if (residency.better_block > 0) {
        json["better_block"] = {{"threads", residency.better_block}, {"occupancy", residency.better_occupancy}};
    }
}

void add_figures(Json& json, const Figures& figures) {
    json["utilisation"] = {{"compute", or_null(figures.compute)},
                           {"memory", or_null(figures.memory)},
                           {"units", figures.units},
                           {"levels", figures.levels}};
    json["flops"] = figures.compute ? Json(sum_of(figures.flops)) : Json();
    json["flops_by_precision"] = figures.flops;
    json["bytes"] = figures.compute ? Json(figures.requested_bytes) : Json();
    json["dram_bytes"] = figures.dram_bytes;
    if (!figures.instruction_mix.empty()) {
        json["instruction_mix"] = figures.instruction_mix;
    }
    for (const auto& [name, share] :
         {std::pair("achieved_occupancy", figures.achieved_occupancy), std::pair("sector_use", figures.sector_use),
          std::pair("bank_conflicts", figures.bank_conflicts), std::pair("active_lanes", figures.active_lanes),
          std::pair("barrier_stalls", figures.barrier_stalls)}) {
        if (share) {
            json[name] = *share;
        }
    }
}

} // namespace

double spread_of(const std::vector<double>& samples_ms) {
    const double middle = median(samples_ms);
    return middle > 0 ? (quantile(samples_ms, 0.75) - quantile(samples_ms, 0.25)) / 2 / middle : 0;
}

std::string evidence_of(const Diagnosis& diagnosis) {
    return diagnosis.figures && diagnosis.figures->from_counters ? "counters" : "estimate";
}

Json kernel_json(const KernelProfile& kernel) {
    const StepFacts& facts = kernel.facts;
    const Diagnosis& diagnosis = kernel.diagnosis;
    const bool timed = kernel.total_ms > 0;
    Json json = {{"name", facts.kernel},
                 {"time_ms", timed ? Json(facts.time_ms) : Json()},
                 {"verdict", name_of(diagnosis.verdict)},
                 {"evidence", evidence_of(diagnosis)},
                 {"limit", diagnosis.limit},
                 {"calls", kernel.calls},
                 {"total_ms", timed ? Json(kernel.total_ms) : Json()},
                 {"grid", facts.grid},
                 {"block", facts.block},
                 {"registers", facts.resources.registers},
                 {"static_shared", facts.resources.static_shared},
                 {"dynamic_shared", facts.dynamic_shared},
                 {"local_bytes", facts.resources.local_bytes},
                 {"spill_bytes", facts.resources.spill_bytes}};
    if (!kernel.samples_ms.empty()) {
        json["spread"] = spread_of(kernel.samples_ms);
        json["min_ms"] = std::ranges::min(kernel.samples_ms);
        json["max_ms"] = std::ranges::max(kernel.samples_ms);
    }
    if (diagnosis.residency) {
        add_residency(json, *diagnosis.residency);
    }
    if (diagnosis.figures) {
        add_figures(json, *diagnosis.figures);
    }
    if (const std::optional<Roofline>& roofline = diagnosis.roofline) {
        json["roofline"] = {{"precision", roofline->precision},
                            {"intensity", or_null(roofline->intensity)},
                            {"ridge", roofline->ridge},
                            {"flops_per_second", roofline->flops_per_second},
                            {"bytes_per_second", roofline->bytes_per_second},
                            {"roof_share", roofline->roof_share}};
        json["mix_intensity"] = roofline->mix_intensity;
    }
    json["advice"] = diagnosis.advice;
    return json;
}

KernelRecord kernel_record(const KernelProfile& kernel) {
    const Diagnosis& diagnosis = kernel.diagnosis;
    KernelRecord record{.name = kernel.facts.kernel,
                        .calls = static_cast<std::int64_t>(kernel.calls),
                        .time_ms = kernel.facts.time_ms,
                        .total_ms = kernel.total_ms,
                        .verdict = std::string(name_of(diagnosis.verdict)),
                        .evidence = evidence_of(diagnosis),
                        .advice = diagnosis.advice,
                        .details = json_text(kernel_json(kernel))};
    if (diagnosis.roofline) {
        record.flops = diagnosis.roofline->flops;
        record.bytes = diagnosis.figures->dram_bytes;
        record.precision = diagnosis.roofline->precision;
    }
    return record;
}

} // namespace gputune
