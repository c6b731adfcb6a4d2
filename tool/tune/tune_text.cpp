#include "profiler/base/text.hpp"
#include "tool/output/findings.hpp"
#include "tool/output/terminal.hpp"
#include "tool/tune/progress_display.hpp"
#include "tool/tune/tune_output.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {
namespace {

constexpr std::size_t rows_shown = 5;

std::string_view why_it_stopped(StopReason stop) {
    switch (stop) {
    case StopReason::converged: return "stopped when more were unlikely to help";
    case StopReason::trials: return "stopped at --trials";
    case StopReason::budget: return "stopped at --budget";
    case StopReason::exhausted:
    case StopReason::nothing_works: break;
    }
    return "";
}

void print_ranking(const Tuning& tuning) {
    const SearchResult& result = tuning.result;
    const bool has_resources = !result.best->steps.empty() && tuning.context.device.kind == DeviceKind::cuda;
    const bool has_objective = std::ranges::any_of(tuning.entries, [](const Tuning::Entry& entry) {
        return entry.trial.status == Status::ok && entry.trial.score != entry.trial.time_ms;
    });
    std::vector<std::string> headings = {"", ">time", has_objective ? ">objective" : ">vs best", "configuration"};
    if (has_resources) {
        headings.insert(headings.end(), {">registers", ">spills", ">occupancy"});
    }
    Table table(headings);
    const auto add = [&](const Candidate& candidate, std::string label) {
        const double score = has_objective ? candidate.score : candidate.score / result.best->score;
        std::vector<std::string> row = {std::move(label), format_time(candidate.time_ms.value),
                                        has_objective ? fmt::format("{:.4g}", score) : fmt::format("{:.2f}x", score),
                                        brief_config(candidate.config, tuning.space)};
        if (has_resources && !candidate.steps.empty()) {
            const StepFacts& longest = *std::ranges::max_element(candidate.steps, {}, &StepFacts::time_ms);
            row.insert(row.end(),
                       {std::to_string(longest.resources.registers), format_bytes(longest.resources.spill_bytes),
                        fmt::format("{:.0f}%", 100 * longest.occupancy)});
        }
        table.add(std::move(row));
    };
    bool default_shown = false;
    for (std::size_t rank = 0; rank < std::min(result.ranking.size(), rows_shown); ++rank) {
        const Candidate& candidate = result.ranking[rank];
        const bool is_default = candidate.config == tuning.default_config;
        const bool tied =
            std::ranges::find(result.best->ties, candidate.config, &Candidate::config) != result.best->ties.end();
        add(candidate, rank == 0 ? "best" : is_default ? "default" : tied ? "tie" : "");
        default_shown = default_shown || is_default;
    }
    if (result.baseline && !default_shown) {
        add(*result.baseline, "default");
    }
    fmt::print("\n{}\n", table.text("  "));
}

/// Each kernel's share of a pipeline's time, with its repeats added up.
void print_shares(const std::vector<StepFacts>& steps) {
    std::vector<StepFacts> kernels;
    double total_ms = 0;
    for (const StepFacts& step : steps) {
        const auto known = std::ranges::find(kernels, step.kernel, &StepFacts::kernel);
        (known == kernels.end() ? kernels.emplace_back(StepFacts{step.kernel}) : *known).time_ms += step.time_ms;
        total_ms += step.time_ms;
    }
    for (std::size_t index = 0; kernels.size() > 1 && total_ms > 0 && index < kernels.size(); ++index) {
        fmt::print("    {:3.0f}%  {}\n", 100 * kernels[index].time_ms / total_ms, kernels[index].kernel);
    }
}

void print_winner(const Tuning& tuning) {
    const SearchResult& result = tuning.result;
    const Candidate& best = *result.best;
    fmt::print("Best: {}\n", styled(best.config.empty() ? "(no parameters)" : to_string(best.config), Style::bold));
    fmt::print("  {} (95% interval {} to {})\n", format_time(best.time_ms.value), format_time(best.time_ms.low),
               format_time(best.time_ms.high));
    print_shares(best.steps);
    if (best.config == tuning.default_config) {
        fmt::print("  This is the default: nothing was shown to be faster.\n");
    } else if (const auto& speedup = best.speedup) {
        fmt::print("  {} the speed of the default ({:.2f}x to {:.2f}x)\n",
                   styled(fmt::format("{:.2f}x", speedup->value), Style::green), speedup->low, speedup->high);
    } else if (tuning.default_config && !result.baseline) {
        fmt::print("  The default fails, so there is no speed-up to give.\n");
    }
    if (!result.best->ties.empty()) {
        fmt::print("  A tie: {} could not be told from it{}.\n", count_of(result.best->ties.size(), "other"),
                   result.kept_earlier_winner ? ", so the earlier winner is kept" : "");
    }
    if (const Trial* verified = tuning.verified_winner()) {
        fmt::print("  Verified against {}{}.\n{}", tuning.truth,
                   verified->draws > 1 ? fmt::format(", on {} draws of the random fills", verified->draws) : "",
                   checks_text(verified->checks, "    "));
    }
    if (!tuning.default_verdicts.empty() && best.config != tuning.default_config) {
        fmt::print("  Verdict before: {}\n", verdicts_text(tuning.default_verdicts));
    }
    if (!tuning.best_verdicts.empty()) {
        fmt::print("  Verdict now:    {}\n", verdicts_text(tuning.best_verdicts));
    }
}

void print_failures(const Tuning& tuning) {
    const std::vector<const Trial*> trials = tuning.latest_trials();
    for (const Status status : {Status::wrong, Status::crash, Status::timeout, Status::compile, Status::limits}) {
        const auto first = std::ranges::find(trials, status, &Trial::status);
        if (first != trials.end()) {
            const auto count = std::ranges::count(trials, status, &Trial::status);
            fmt::print("{}, {}{}:\n",
                       styled(fmt::format("{} failed ({})", count, name_of(status)),
                              status == Status::limits ? Style::yellow : Style::red),
                       count > 1 ? "such as " : "", brief_config((*first)->config, tuning.space));
            for (const std::string_view line : split_lines((*first)->reason)) {
                fmt::print("  {}\n", line);
            }
        }
    }
}

void print_workers(const Tuning& tuning) {
    const bool simulated = tuning.context.device.kind == DeviceKind::replay;
    Table table({"worker", ">visits", simulated ? "" : ">bias"});
    for (const WorkerShare& share : tuning.workers) {
        table.add({share.name, std::to_string(share.visits),
                   share.bias && !simulated ? fmt::format("{:+.1f}%", 100 * (*share.bias - 1)) : ""});
    }
    fmt::print("\n{}{}", table.text("  "), simulated ? "The time taken is on a simulated clock.\n" : "");
}

} // namespace

void print_tuning(const Tuning& tuning) {
    const SearchResult& result = tuning.result;
    const std::string_view why = why_it_stopped(result.stop);
    fmt::print("{}: tried {} of {} configurations in {}{}{}\n", styled(title_of(tuning.context), Style::bold),
               result.tried, count_text(tuning.space), format_time(result.elapsed_ms), why.empty() ? "" : ", and ",
               why);
    if (result.best) {
        print_ranking(tuning);
        print_winner(tuning);
    } else {
        fmt::print("{}\n", styled("No configuration works.", Style::red));
    }
    print_failures(tuning);
    for (const std::string& note : tuning.notes) {
        fmt::print("{}\n", note);
    }
    if (tuning.workers.size() > 1) {
        print_workers(tuning);
    }
}

void print_overall(const std::vector<Tuning>& tunings, const std::vector<Candidate>& overall) {
    if (overall.empty()) {
        fmt::print("None of the configurations tried is valid and right on every case.\n");
        return;
    }
    const auto loss = [](double speedup) { return fmt::format("{:.1f}%", 100 * std::max(0.0, 1 / speedup - 1)); };
    Table table({"case", ">time", ">loses", "95% interval"});
    for (std::size_t index = 0; index < overall.size(); ++index) {
        const Interval& speedup = overall[index].speedup.value();
        table.add({tunings[index].context.case_name, format_time(overall[index].time_ms.value), loss(speedup.value),
                   loss(speedup.high) + " to " + loss(speedup.low)});
    }
    fmt::print("Best for all cases: {}\n{}", styled(to_string(overall.front().config), Style::bold), table.text("  "));
}

} // namespace gputune
