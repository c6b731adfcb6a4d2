#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tool/schedule/run_output.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

std::string overlap_text(const Overlap& overlap) {
    if (!overlap.together) {
        return "in turn";
    }
    const std::string part =
        overlap.sliced_share < 1 ? fmt::format("{:.0f}% of the first", 100 * overlap.sliced_share) : "the first";
    if (overlap.partition_sms > 0) {
        return fmt::format("{} on {} SMs of its own", part, overlap.partition_sms);
    }
    if (overlap.compute_slice == 0) {
        return overlap.urgent ? "whole, the first with priority" : "whole, a stream each";
    }
    return fmt::format("{} in slices of {} blocks{}{}", part, overlap.compute_slice,
                       overlap.urgent ? ", with priority" : "",
                       overlap.memory_slice > 0 ? fmt::format(", the second of {}", overlap.memory_slice) : "");
}

std::string time_or_dash(std::optional<double> ms) {
    return ms && std::isfinite(*ms) ? format_time(*ms) : "-";
}

std::string pairs_text(const CoSchedule& found, const std::vector<TaskSpec>& tasks) {
    Table table({"pair", "runs", ">in turn", ">together", ">tried"});
    bool any = false;
    for (std::size_t index = 0; index < found.pairings.size(); ++index) {
        if (const auto& [compute, memory, overlap] = found.pairings[index]; memory) {
            const std::vector<TimedOverlap>& tried = found.tried[index];
            std::array<double, 2> least_ms = {INFINITY, INFINITY};
            for (const TimedOverlap& arm : tried) {
                double& least = least_ms[arm.overlap.together ? 1 : 0];
                least = std::min(least, arm.time_ms);
            }
            table.add({tasks[compute].name + " + " + tasks[*memory].name, overlap_text(overlap),
                       time_or_dash(least_ms[0]), time_or_dash(least_ms[1]),
                       tried.empty() ? "stored" : std::to_string(tried.size())});
            any = true;
        }
    }
    return any ? table.text("  ") + "\n" : "";
}

std::string crossover_text(const Crossover& found, const std::string& smaller) {
    const auto size = [](double bytes) { return format_bytes(static_cast<std::uint64_t>(std::llround(bytes))); };
    const std::string range = fmt::format("{} to {}", size(found.least_bytes), size(found.most_bytes));
    if (!found.wins_from) {
        return fmt::format("is still behind {} at {} of data", smaller, size(found.most_bytes));
    }
    return *found.wins_from == found.least_bytes ? fmt::format("beats {} at every size seen, {}", smaller, range)
                                                 : fmt::format("starts to beat {} at about {} of data (seen: {})",
                                                               smaller, size(*found.wins_from), range);
}

} // namespace

std::string together_text(const TogetherResult& result, const Workload& workload, const Devices& devices) {
    Table tasks({"task", ">count", ">alone", ">mix intensity", "configuration"});
    std::size_t copies = 0;
    for (std::size_t index = 0; index < result.tasks.size(); ++index) {
        const auto& [chosen, alone_ms, mix_intensity] = result.tasks[index];
        const TaskSpec& task = workload.tasks[index];
        tasks.add({task.name, std::to_string(task.count), format_time(alone_ms), fmt::format("{:.3g}", mix_intensity),
                   fmt::format("{} ({})", to_string(chosen.config), chosen.match())});
        copies += task.count;
    }
    const CoSchedule& found = result.schedule;
    Table plans({"", "plan", ">time", ">over serial"});
    for (std::size_t kind = 0; kind < found.time_ms.size(); ++kind) {
        if (const std::optional<double>& ms = found.time_ms[kind]) {
            plans.add({static_cast<PlanKind>(kind) == found.kept ? "kept" : "", std::string(plan_kind_names[kind]),
                       format_time(*ms), fmt::format("{:.2f}x", found.ms_of(PlanKind::serial) / *ms)});
        }
    }
    std::string text =
        fmt::format("{}: {} on {}\n\n{}\n{}{}\n  Each plan was verified against the tasks' unsliced runs.\n",
                    styled(workload.name, Style::bold), count_of(copies, "task"), devices.names.front(),
                    tasks.text("  "), pairs_text(found, workload.tasks), plans.text("  "));
    for (const std::string& note : found.notes) {
        text += fmt::format("  {}\n", note);
    }
    return text;
}

std::string placed_text(const PlacedResult& result, const Workload& workload, const Devices& devices) {
    Table tasks({"task", "device", ">copies", ">predicted", ">measured", "from"});
    for (const auto& [task, device, chosen, copies, predicted_ms, basis, measured] : result.tasks) {
        tasks.add({workload.tasks[task].name, devices.names[device], std::to_string(copies), format_time(predicted_ms),
                   measured ? format_time(measured->total_ms()) : "-", basis});
    }
    Table plans({"plan", ">predicted", ">measured"});
    const auto add = [&](const std::string& name, const PlacedResult::Plan& plan) {
        plans.add({name, format_time(plan.predicted_ms), time_or_dash(plan.measured_ms)});
    };
    add("placed, and planned again " + count_of(result.done.replans, "time"), result.placed);
    add("all on " + devices.names.front(), result.first_device);
    add("each on its fastest device", result.each_on_fastest);
    std::string text = fmt::format("{}: {} on {}\n\n{}\n{}\n  Times include transfers. Each task's last output on each "
                                   "device was verified against its unsliced run.\n",
                                   styled(workload.name, Style::bold), count_of(result.done.tasks.size(), "task"),
                                   join(devices.names, ", "), tasks.text("  "), plans.text("  "));
    for (const auto& [job, larger, smaller, sizes] : result.crossovers) {
        text +=
            fmt::format("  {}: {} {}.\n", job, devices.names[larger], crossover_text(sizes, devices.names[smaller]));
    }
    return text;
}

} // namespace gputune
