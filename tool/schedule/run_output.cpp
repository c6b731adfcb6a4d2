#include "tool/schedule/run_output.hpp"
#include "profiler/base/text.hpp"
#include "tool/output/findings.hpp"
#include "tool/output/terminal.hpp"
#include "tuner/balance/balancer.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

/// "BLOCK=256 (the stored best)"
std::string chosen_text(const ChosenConfig& chosen) {
    if (chosen.config.empty()) {
        return "no parameters";
    }
    return fmt::format("{} ({})", to_string(chosen.config),
                       !chosen.winner ? "the default, since `gputune tune` has stored no best that works here"
                       : is_exact(chosen.winner) ? "the stored best"
                                                 : describe_match(chosen.winner, chosen.context));
}

std::string iterations_text(const std::vector<Iteration>& iterations, const Devices& devices) {
    constexpr std::size_t shown_at_each_end = 8;
    std::vector<std::string> headings = {">iteration", ">time"};
    for (const std::string& name : devices.names) {
        headings.insert(headings.end(), {">" + name, ">its time"});
    }
    headings.emplace_back(">imbalance");
    Table table(headings);
    for (std::size_t index = 0; index < iterations.size(); ++index) {
        const Iteration& iteration = iterations[index];
        if (index >= shown_at_each_end && index + shown_at_each_end < iterations.size()) {
            continue;
        }
        std::vector<std::string> row = {std::to_string(index + 1), format_time(iteration.time_ms)};
        for (std::size_t device = 0; device < devices.size(); ++device) {
            row.insert(row.end(), {fmt::format("{:.1f}%", 100 * iteration.shares[device]),
                                   iteration.device_ms[device] > 0 ? format_time(iteration.device_ms[device]) : "-"});
        }
        row.push_back(fmt::format("{:.0f}%", 100 * imbalance_of(iteration.device_ms)));
        table.add(std::move(row));
    }
    return table.text("  ");
}

Json iteration_json(const Iteration& iteration) {
    return {{"time_ms", iteration.time_ms},           {"shares", iteration.shares},
            {"device_ms", iteration.device_ms},       {"imbalance", imbalance_of(iteration.device_ms)},
            {"balancing_ms", iteration.balancing_ms}, {"verified", iteration.verified}};
}

std::string split_text(const RunResult& result, const Devices& devices, const RunRequest& request) {
    const bool split = devices.size() > 1;
    std::string text;
    for (std::size_t device = 0; device < devices.size(); ++device) {
        text += fmt::format("  {}: {}\n", devices.names[device], chosen_text(result.chosen[device]));
    }
    text += fmt::format("\n{}\n  {} an iteration, with transfers", iterations_text(result.iterations, devices),
                        format_time(result.time_ms));
    if (split && request.split != SplitChoice::even && result.split->lost.empty() &&
        (request.iterations > 1 || result.reused_split)) {
        text += fmt::format(": {:.2f}x the speed of the even split ({}{})", result.even_ms / result.time_ms,
                            format_time(result.even_ms), result.reused_split ? ", timed by an earlier run" : "");
    }
    if (!split) {
        return fmt::format("{}.\n  The first iteration was verified against {}.\n", text, result.truth);
    }
    return fmt::format("{}.\n  The unsliced run was verified against {}, and {} against the unsliced run.\n", text,
                       result.truth,
                       count_of(std::ranges::count(result.iterations, true, &Iteration::verified), "iteration"));
}

} // namespace

std::string run_text(const RunResult& result, const Devices& devices, const RunRequest& request) {
    const std::string title = styled(title_of(result.chosen.front().context), Style::bold);
    const std::string checks = checks_text(result.checks, "    ");
    if (result.split) {
        return title + "\n" + split_text(result, devices, request) + checks;
    }
    const auto [least, most] = std::ranges::minmax(result.iterations, {}, &Iteration::time_ms);
    return fmt::format(
        "{}: {}\n  {}{}\n  Verified against {}.\n{}{}", title, chosen_text(result.chosen.front()),
        format_time(result.time_ms),
        request.iterations == 1 ? ""
                                : fmt::format(", the median of {} iterations ({} to {})", request.iterations,
                                              format_time(least.time_ms), format_time(most.time_ms)),
        result.truth, checks, result.streams ? fmt::format("  {}\n", join(result.streams->lines(), "\n  ")) : "");
}

Json run_json(const RunResult& result) {
    const Context& context = result.chosen.front().context;
    Json json = {{"job", context.job}, {"case", context.case_name}, {"device", device_to_json(context.device)}};
    json.update(result.chosen.front().json());
    json.update({{"verified", result.verified}, {"truth", result.truth}, {"iterations", Json::array()}});
    if (!result.failure.empty()) {
        json["reason"] = result.failure;
        return json;
    }
    json.update({{"verification", checks_to_json(result.checks)}, {"time_ms", result.time_ms}});
    for (const Iteration& iteration : result.iterations) {
        json["iterations"].push_back(result.split ? iteration_json(iteration)
                                                  : Json{{"time_ms", iteration.time_ms}, {"shares", iteration.shares}});
    }
    if (result.streams) {
        json["stages"] = result.streams->json();
    }
    if (result.split) {
        json.update({{"devices", chosen_to_json(result.chosen)},
                     {"units", result.split->units},
                     {"shares", result.split->next_shares},
                     {"reused", result.reused_split},
                     {"even_ms", result.chosen.size() > 1 ? Json(result.even_ms) : Json()},
                     {"lost", result.split->lost}});
    }
    return json;
}

} // namespace gputune
