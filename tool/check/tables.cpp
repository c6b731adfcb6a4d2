#include "profiler/base/text.hpp"
#include "tool/check/output.hpp"
#include "tool/output/escape.hpp"
#include "tool/output/findings.hpp"
#include "tool/output/terminal.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::gate {
namespace {

using Cells = std::vector<std::string>;

std::string time_text(const std::optional<SideResult>& side) {
    return side && side->time_ms ? format_time(*side->time_ms) : "";
}

std::string side_text(const SideResult& side) {
    return fmt::format("{} ({})", side.config.empty() ? "no parameters" : to_string(side.config), side.origin);
}

bool needs_attention(Outcome outcome) {
    return outcome == Outcome::wrong || outcome == Outcome::slower || outcome == Outcome::inconclusive;
}

std::vector<Cells> rows_of(const CheckResult& result) {
    std::vector<Cells> rows;
    rows.reserve(result.cases.size() + result.vanished.size());
    for (const CaseResult& one : result.cases) {
        rows.push_back({title_of(one.job, one.case_name), std::string(name_of(one.outcome)), time_text(one.before),
                        time_text(one.now), change_text(one)});
    }
    for (const Vanished& gone : result.vanished) {
        rows.push_back({title_of(gone.job, gone.case_name), "vanished", "", "", ""});
    }
    return rows;
}

std::string setting_text(const CheckResult& result) {
    if (result.baseline.empty()) {
        return "Verified on " + result.device.name;
    }
    return fmt::format("Against {} on {}, with a threshold of {:g}%", result.baseline, result.device.name,
                       100 * result.policy.threshold);
}

} // namespace

std::string change_text(const CaseResult& result) {
    if (result.identical) {
        return "identical code, not timed";
    }
    if (!result.ratio) {
        return result.status == Status::ok || result.status == Status::wrong ? "" : std::string(name_of(result.status));
    }
    const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
    const Interval& ratio = *result.ratio;
    return percent(ratio.value) +
           (std::isfinite(ratio.high) ? fmt::format(" ({} to {})", percent(ratio.low), percent(ratio.high)) : "");
}

std::vector<std::string> remarks_on(const CaseResult& result) {
    std::vector<std::string> lines;
    for (const std::string_view line : split_lines(result.reason)) {
        lines.emplace_back(line);
    }
    if (result.before && result.before->config != result.now->config) {
        lines.push_back(fmt::format("It ran with {}, and the baseline with {}.", side_text(*result.now),
                                    side_text(*result.before)));
    } else if (needs_attention(result.outcome) && !result.now->config.empty()) {
        lines.push_back(fmt::format("It ran with {}.", side_text(*result.now)));
    }
    if (result.outcome == Outcome::wrong && result.now->origin == "lock") {
        lines.emplace_back("If only the locked configuration is wrong, run gputune tune and gputune best --lock.");
    }
    if (result.outcome == Outcome::is_new) {
        lines.push_back(fmt::format("Verified against {}.", result.truth));
        std::ranges::copy(check_lines(result.checks), std::back_inserter(lines));
    }
    lines.insert(lines.end(), result.notes.begin(), result.notes.end());
    return lines;
}

std::string check_text(const CheckResult& result) {
    Table table({"job", "outcome", ">baseline", ">now", "change"});
    for (Cells row : rows_of(result)) {
        std::ranges::transform(row, row.begin(), printable);
        table.add(std::move(row));
    }
    std::string text = fmt::format("{}\n\n{}\n", printable(setting_text(result)), table.text("  "));
    for (const CaseResult& one : result.cases) {
        if (std::vector<std::string> lines = remarks_on(one); !lines.empty()) {
            std::ranges::transform(lines, lines.begin(), printable);
            text += fmt::format("{}:\n  {}\n\n", styled(printable(title_of(one.job, one.case_name)), Style::bold),
                                join(lines, "\n  "));
        }
    }
    return text + styled(conclusion_of(result), exit_code_of(result) == ExitCode::done ? Style::green : Style::red) +
           "\n";
}

std::string check_markdown(const CheckResult& result) {
    std::string text = fmt::format("### gputune check\n\n**{}**\n\n{}.\n\n", markdown_text(conclusion_of(result)),
                                   markdown_text(setting_text(result)));
    text += "| Job | Outcome | Baseline | Now | Change |\n|---|---|---:|---:|---|\n";
    std::vector<Cells> rows = rows_of(result);
    for (std::size_t index = 0; index < rows.size(); ++index) {
        Cells& row = rows[index];
        std::ranges::transform(row, row.begin(), markdown_text);
        if (index >= result.cases.size() || needs_attention(result.cases[index].outcome)) {
            row[1] = "**" + row[1] + "**";
        }
        text += "| " + join(row, " | ") + " |\n";
    }
    for (const CaseResult& one : result.cases) {
        if (std::vector<std::string> lines = remarks_on(one); !lines.empty()) {
            std::ranges::transform(lines, lines.begin(), markdown_text);
            text += fmt::format("\nJob {}:\n\n- {}\n", markdown_text(title_of(one.job, one.case_name)),
                                join(lines, "\n- "));
        }
    }
    return text;
}

} // namespace gputune::gate
