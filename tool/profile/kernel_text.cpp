#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/profile_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

std::string labelled(std::string_view label, const std::string& text) {
    return fmt::format("  {:<11}{}\n", label, text);
}

/// Lists the shares of 1% or more, largest first: "DRAM 91%, L2 48%".
std::string shares_text(const Amounts& amounts, double whole = 1) {
    std::vector<std::pair<std::string, double>> sorted(amounts.begin(), amounts.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, double>::second);
    std::vector<std::string> parts;
    for (const auto& [name, amount] : sorted) {
        if (amount >= 0.01 * whole) {
            parts.push_back(spoken_name(name) + " " + percent(amount / whole));
        }
    }
    return join(parts, ", ");
}

std::string side_text(double share, const Amounts& parts) {
    const std::string detail = shares_text(parts);
    return fmt::format("{} of peak{}", percent(share), detail.empty() ? "" : ": " + detail);
}

std::string resources_text(const StepFacts& facts) {
    const Resources& resources = facts.resources;
    std::vector<std::string> parts;
    if (resources.registers > 0) {
        parts.push_back(count_of(resources.registers, "register"));
        parts.push_back(resources.spill_bytes > 0 ? format_bytes(resources.spill_bytes) + " of spills" : "no spills");
    }
    const std::int64_t shared = resources.static_shared + facts.dynamic_shared;
    parts.push_back(shared > 0 ? format_bytes(shared) + " of shared memory" : "no shared memory");
    if (resources.local_bytes > 0) {
        parts.push_back(format_bytes(resources.local_bytes) + " of local memory");
    }
    return join(parts, ", ");
}

std::string occupancy_text(const Diagnosis& diagnosis) {
    const Residency& residency = *diagnosis.residency;
    std::string text =
        fmt::format("{} at {} an SM", percent(residency.occupancy), count_of(residency.blocks_per_sm, "block"));
    if (!residency.limit.empty()) {
        text += ", capped by " + residency.limit;
    }
    if (diagnosis.figures && diagnosis.figures->achieved_occupancy) {
        text += fmt::format("; {} achieved", percent(*diagnosis.figures->achieved_occupancy));
    }
    return text;
}

std::string roofline_text(const Roofline& roofline) {
    const std::string bandwidth = rate_text(roofline.bytes_per_second, "B/s");
    if (roofline.flops <= 0) {
        return fmt::format("no floating point; {}, which is {} of the roof", bandwidth, percent(roofline.roof_share));
    }
    const std::string intensity =
        roofline.intensity ? fmt::format("{:.{}f} FLOP/B", *roofline.intensity, *roofline.intensity < 10 ? 2 : 0)
                           : "no DRAM traffic";
    return fmt::format("{} against a ridge of {:.1f}; {} and {}, which is {} of the roof", intensity, roofline.ridge,
                       rate_text(roofline.flops_per_second, "FLOP/s"), bandwidth, percent(roofline.roof_share));
}

std::string figures_text(const Diagnosis& diagnosis) {
    const Figures& figures = *diagnosis.figures;
    std::string text = labelled("verdict", styled(verdict_text(diagnosis), Style::bold) +
                                               (figures.from_counters ? ", from counters" : ", an estimate"));
    if (figures.memory) {
        text += labelled("memory", side_text(*figures.memory, figures.levels));
    }
    if (figures.compute) {
        text += labelled("compute", side_text(*figures.compute, figures.units));
        std::vector<std::string> work;
        for (const auto& [precision, flops] : figures.flops) {
            work.push_back(rate_text(flops, "FLOP") + " in " + precision);
        }
        work.push_back(format_bytes(std::llround(figures.requested_bytes)) + " asked of global memory");
        work.push_back(format_bytes(std::llround(figures.dram_bytes)) + " to and from " + spoken_name(figures.source));
        text += labelled("work", join(work, ", "));
    }
    if (diagnosis.roofline) {
        text += labelled("roofline", roofline_text(*diagnosis.roofline));
        const std::string mix = shares_text(figures.instruction_mix, sum_of(figures.instruction_mix));
        text += labelled(
            "mix", fmt::format("intensity {:.2f}{}", diagnosis.roofline->mix_intensity, mix.empty() ? "" : "; " + mix));
    }
    return text;
}

} // namespace

std::string extent_text(const Extent& extent) {
    const int axes = extent[2] != 1 ? 3 : extent[1] != 1 ? 2 : 1;
    return fmt::to_string(fmt::join(extent.begin(), extent.begin() + axes, "x"));
}

std::string rate_text(double per_second, std::string_view unit) {
    constexpr std::array prefixes = {"", "k", "M", "G", "T", "P"};
    std::size_t prefix = 0;
    for (; per_second >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) {
        per_second /= 1000;
    }
    return fmt::format("{:.3g} {}{}", per_second, prefixes.at(prefix), unit);
}

std::string kernel_text(const KernelProfile& kernel) {
    const Diagnosis& diagnosis = kernel.diagnosis;
    std::string launch =
        fmt::format("grid {}, block {}", extent_text(kernel.facts.grid), extent_text(kernel.facts.block));
    if (diagnosis.residency && diagnosis.residency->waves > 0) {
        launch += fmt::format(", {:.2f} waves", diagnosis.residency->waves);
    }
    std::string text = labelled("launch", launch) + labelled("resources", resources_text(kernel.facts));
    if (diagnosis.residency) {
        text += labelled("occupancy", occupancy_text(diagnosis));
    }
    if (diagnosis.figures) {
        text += figures_text(diagnosis);
    }
    for (const std::string& line : diagnosis.advice) {
        text += labelled(&line == diagnosis.advice.data() ? "advice" : "", line);
    }
    return text;
}

} // namespace gputune
