#include "tuner/engine/compare/result.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>

namespace gputune::gate {
namespace {

std::size_t cases_with(const CheckResult& result, Outcome outcome) {
    return std::ranges::count(result.cases, outcome, &CaseResult::outcome);
}

} // namespace

bool fails_for_being_new(const CheckResult& result) {
    return !result.policy.allow_new && !result.cases.empty() &&
           std::ranges::all_of(result.cases,
                               [](const CaseResult& one) { return one.outcome == Outcome::is_new && !one.before; });
}

ExitCode exit_code_of(const CheckResult& result) {
    if (std::ranges::any_of(result.cases, &CaseResult::bad_input)) {
        return ExitCode::bad_input;
    }
    if (cases_with(result, Outcome::slower) + cases_with(result, Outcome::wrong) > 0 || fails_for_being_new(result) ||
        (!result.vanished.empty() && !result.policy.allow_removed)) {
        return ExitCode::no;
    }
    return cases_with(result, Outcome::inconclusive) > 0 ? ExitCode::undecided : ExitCode::done;
}

std::string conclusion_of(const CheckResult& result) {
    std::vector<std::string> counts;
    for (const Outcome outcome :
         {Outcome::wrong, Outcome::slower, Outcome::inconclusive, Outcome::faster, Outcome::same, Outcome::is_new}) {
        if (const std::size_t count = cases_with(result, outcome); count > 0) {
            counts.push_back(fmt::format("{} {}", count, name_of(outcome)));
        }
    }
    if (!result.vanished.empty()) {
        counts.push_back(fmt::format("{} vanished", result.vanished.size()));
    }
    const ExitCode code = exit_code_of(result);
    return fmt::format(
        "{}: {}.{}{}",
        code == ExitCode::done        ? "Passed"
        : code == ExitCode::undecided ? "Undecided"
                                      : "Failed",
        join(counts, ", "),
        fails_for_being_new(result)
            ? " The baseline has none of these, so nothing was compared; if that is right, add --allow-new."
            : "",
        !result.vanished.empty() && !result.policy.allow_removed
            ? " If what vanished was meant to go, add --allow-removed."
            : "");
}

} // namespace gputune::gate
