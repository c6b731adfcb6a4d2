#include "profiler/base/text.hpp"
#include "profiler/trace/kernel_names.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/profile_output.hpp"
#include "tuner/engine/job_case.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

constexpr std::size_t name_width = 60;

std::string occupancy_cell(const std::optional<Residency>& residency) {
    if (!residency) {
        return "";
    }
    std::string text = fmt::format("{:>4} {}", percent(residency->occupancy), residency->limit);
    if (residency->better_block > 0) {
        text += fmt::format(" ({} at block {})", percent(residency->better_occupancy), residency->better_block);
    }
    return text;
}

std::string kernel_table(const ProgramProfile& profile, std::size_t shown) {
    const bool several_devices = profile.summary.devices.size() > 1;
    const bool counters = profile.request.counters;
    std::vector<std::string> headings = {">#",      "kernel", ">calls", ">total", ">share",   ">median",
                                         ">spread", "grid",   "block",  ">regs",  "occupancy"};
    if (counters) {
        headings.insert(headings.end(), {"verdict", ">memory", ">compute"});
    }
    if (several_devices) {
        headings.emplace_back("device");
    }
    Table table(headings);
    std::string footnotes;
    const auto mark = [&](bool applies, const char* sign, const std::string& meaning) {
        if (applies && footnotes.find(meaning) == std::string::npos) {
            footnotes += fmt::format("{} {}\n", sign, meaning);
        }
        return applies ? sign : "";
    };
    for (std::size_t index = 0; index < shown; ++index) {
        const KernelProfile& kernel = profile.kernels[index];
        const trace::KernelSummary& traced = profile.summary.kernels[index];
        std::vector<std::string> row = {
            std::to_string(index + 1),
            short_kernel_name(kernel.facts.kernel, name_width),
            std::to_string(kernel.calls),
            format_time(kernel.total_ms),
            percent(share_of(kernel.total_ms, profile.all_kernels_ms).value_or(0)),
            mark(traced.timed_by_counters, "~", "timed under the counters") + format_time(kernel.facts.time_ms),
            kernel.samples_ms.size() > 1 ? fmt::format("{:.1f}%", 100 * spread_of(kernel.samples_ms)) : "",
            extent_text(kernel.facts.grid) + mark(traced.shapes_vary, "*", "the main one of several shapes"),
            extent_text(kernel.facts.block),
            std::to_string(kernel.facts.resources.registers),
            occupancy_cell(kernel.diagnosis.residency)};
        if (const std::optional<Figures>& figures = kernel.diagnosis.figures; counters) {
            row.insert(row.end(), {verdict_text(kernel.diagnosis), figures ? percent(*figures->memory) : "",
                                   figures ? percent(*figures->compute) : ""});
        }
        if (several_devices) {
            row.push_back(profile.summary.devices[traced.device].info.spec);
        }
        table.add(std::move(row));
    }
    if (shown < profile.kernels.size()) {
        footnotes += fmt::format("{} not shown: see --top, --kernel or --json\n",
                                 count_of(profile.kernels.size() - shown, "smaller kernel"));
    }
    return table.text() + footnotes;
}

/// Gives advice only for kernels that take a significant share of the time.
std::string advice_lines(const ProgramProfile& profile, std::size_t shown) {
    constexpr double least_share = 0.02;
    std::string text;
    for (std::size_t index = 0; index < shown; ++index) {
        const KernelProfile& kernel = profile.kernels[index];
        for (const std::string& line : kernel.diagnosis.advice) {
            if (profile.unmatched > 0 || kernel.total_ms >= least_share * profile.all_kernels_ms) {
                text += fmt::format("{:>3}  {}\n", index + 1, line);
            }
        }
    }
    return text.empty() ? "" : "\nAdvice, by kernel\n" + text;
}

std::string copy_table(const trace::Summary& summary) {
    Table table({"copies", ">calls", ">bytes", ">total", ">rate", ""});
    for (const trace::CopySummary& copies : summary.copies) {
        const double seconds = copies.total_ms / 1e3;
        table.add({std::string(name_of(copies.activity)) + (copies.pageable ? ", pageable" : ""),
                   std::to_string(copies.calls), format_bytes(copies.bytes), format_time(copies.total_ms),
                   seconds > 0 ? rate_text(static_cast<double>(copies.bytes) / seconds, "B/s") : "",
                   summary.devices.size() > 1 ? summary.devices[copies.device].info.spec : ""});
    }
    return summary.copies.empty() ? "" : "\n" + table.text();
}

std::string activity_text(const trace::DeviceSummary& device) {
    std::string text =
        fmt::format("\n{} was busy for {} of {} ({}). ", device.info.spec, format_time(device.busy_ms),
                    format_time(device.span_ms), percent(share_of(device.busy_ms, device.span_ms).value_or(0)));
    text += device.streams == 1 ? "It used 1 stream.\n"
                                : fmt::format("Its {} streams overlapped for {} of that.\n", device.streams,
                                              percent(share_of(device.overlapped_ms, device.busy_ms).value_or(0)));
    if (device.gaps > 0) {
        text += fmt::format("It was idle for {} in {}; those under {} make up {}.\n",
                            format_time(device.span_ms - device.busy_ms), count_of(device.gaps, "gap"),
                            format_time(trace::short_gap_ms), format_time(device.short_gaps_ms));
    }
    for (const trace::Gap& gap : device.longest_gaps) {
        text += fmt::format("  {:>8} at {}, between {} and {}\n", format_time(gap.length_ms), format_time(gap.start_ms),
                            short_kernel_name(gap.after, name_width), short_kernel_name(gap.before, name_width));
    }
    if (device.short_gaps_ms > 0.2 * device.span_ms) {
        text += "The GPU waits for launches: capture them in a CUDA graph, or fuse kernels.\n";
    }
    return text;
}

Json activity_json(const trace::DeviceSummary& device) {
    Json gaps = Json::array();
    for (const trace::Gap& gap : device.longest_gaps) {
        gaps.push_back(
            {{"start_ms", gap.start_ms}, {"length_ms", gap.length_ms}, {"after", gap.after}, {"before", gap.before}});
    }
    return {{"device", device.info.spec},
            {"name", device.info.name},
            {"span_ms", device.span_ms},
            {"busy_ms", device.busy_ms},
            {"idle_ms", device.span_ms - device.busy_ms},
            {"gaps", device.gaps},
            {"short_gaps_ms", device.short_gaps_ms},
            {"longest_gaps", gaps},
            {"streams", device.streams},
            {"overlapped_ms", device.overlapped_ms}};
}

} // namespace

std::vector<std::string> remarks_on(const ProgramProfile& profile) {
    const trace::Summary& summary = profile.summary;
    const std::string& program = profile.request.command.front();
    std::vector<std::string> remarks = summary.refusals;
    remarks.insert(remarks.end(), summary.notes.begin(), summary.notes.end());
    if (summary.processes.empty()) {
        remarks.push_back(program + " did not use CUDA, and neither did a child that kept its environment");
    } else if (summary.devices.empty() && remarks.empty()) {
        remarks.push_back(program + " initialised CUDA, but ran no kernel and made no copy");
    } else if (profile.kernels.empty() && profile.unmatched > 0) {
        remarks.push_back(fmt::format("'{}' matches none of the {}", profile.request.kernel_pattern,
                                      count_of(profile.unmatched, "kernel")));
    }
    const auto uncounted =
        std::ranges::count_if(profile.kernels, [](const auto& kernel) { return !kernel.diagnosis.figures; });
    if (profile.request.counters && uncounted > 0 && summary.notes.empty()) {
        remarks.push_back(fmt::format("no verdict for {}: counters are not read in CUDA graphs, or for collectives",
                                      count_of(uncounted, "kernel")));
    }
    if (profile.status != 0) {
        const char* signal = profile.status > 128 ? ::sigdescr_np(profile.status - 128) : nullptr;
        remarks.push_back(fmt::format("{} failed with status {}{}", program, profile.status,
                                      signal != nullptr ? fmt::format(" ({})", signal) : ""));
    }
    return remarks;
}

std::string program_text(const ProgramProfile& profile, std::size_t most_kernels) {
    const trace::Summary& summary = profile.summary;
    std::vector<std::string> devices;
    devices.reserve(summary.devices.size());
    for (const trace::DeviceSummary& device : summary.devices) {
        devices.push_back(fmt::format("{} ({})", device.info.spec, device.info.name));
    }
    const std::size_t shown = std::min(most_kernels, profile.kernels.size());
    std::string text =
        fmt::format("\n{} ran for {}, with {} on {}\n", profile.request.command.front(), format_time(profile.wall_ms),
                    count_of(summary.processes.size(), "process"), join(devices, ", "));
    if (shown > 0) {
        text += "\n" + kernel_table(profile, shown) + advice_lines(profile, shown);
    }
    text += copy_table(summary);
    if (std::ranges::any_of(profile.kernels, [](const auto& kernel) { return kernel.diagnosis.figures.has_value(); })) {
        return text + "\nReading counters stalls the program. For idle gaps and overlap, run without --counters.\n";
    }
    for (const trace::DeviceSummary& device : summary.devices) {
        text += activity_text(device);
    }
    return text;
}

Json program_json(const ProgramProfile& profile) {
    const trace::Summary& summary = profile.summary;
    Json json = {{"device", summary.devices.empty() ? Json() : device_to_json(summary.devices.front().info)},
                 {"command", profile.request.command},
                 {"exit_code", profile.status},
                 {"wall_ms", profile.wall_ms},
                 {"processes", summary.processes},
                 {"kernels", Json::array()},
                 {"copies", Json::array()},
                 {"devices", Json::array()},
                 {"notes", summary.notes}};
    if (summary.devices.empty()) {
        json["reason"] = join(remarks_on(profile), "; ");
    }
    for (std::size_t index = 0; index < profile.kernels.size(); ++index) {
        const trace::KernelSummary& traced = summary.kernels[index];
        Json kernel = kernel_json(profile.kernels[index]);
        kernel.erase("spill_bytes");
        kernel.update({{"min_ms", traced.min_ms},
                       {"max_ms", traced.max_ms},
                       {"device", summary.devices[traced.device].info.spec},
                       {"shapes_vary", traced.shapes_vary},
                       {"timed_by_counters", traced.timed_by_counters}});
        if (!traced.counters.values.empty()) {
            kernel["counters"] = traced.counters.values;
        }
        json["kernels"].push_back(std::move(kernel));
    }
    for (const trace::CopySummary& copies : summary.copies) {
        json["copies"].push_back({{"kind", name_of(copies.activity)},
                                  {"pageable", copies.pageable},
                                  {"device", summary.devices[copies.device].info.spec},
                                  {"calls", copies.calls},
                                  {"bytes", copies.bytes},
                                  {"total_ms", copies.total_ms}});
    }
    for (const trace::DeviceSummary& device : summary.devices) {
        json["devices"].push_back(activity_json(device));
    }
    return json;
}

} // namespace gputune
