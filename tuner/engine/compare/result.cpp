#include "tuner/engine/compare/result.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace gputune::gate {
namespace {

/// Each round falls on either side of the true median like a fair coin. This is the log likelihood ratio of a biased
/// coin, with a Beta(1/2, 1/2) prior, against a fair one. By Ville's inequality, a fair coin's ratio ever reaches 1/p
/// with probability at most p, so the test stays valid when it is repeated after every round.
double log_likelihood_ratio(std::size_t heads, std::size_t tosses) {
    const auto all = static_cast<double>(tosses);
    const auto some = static_cast<double>(heads);
    return all * std::numbers::ln2 + std::lgamma(some + 0.5) + std::lgamma(all - some + 0.5) - std::lgamma(all + 1) -
           std::log(std::numbers::pi);
}

std::size_t cases_with(const CheckResult& result, Outcome outcome) {
    return std::ranges::count(result.cases, outcome, &CaseResult::outcome);
}

} // namespace

Interval interval_of(std::vector<double> ratios) {
    const std::size_t rounds = ratios.size();
    std::size_t ruled_out = 0;
    while (2 * ruled_out < rounds && log_likelihood_ratio(ruled_out, rounds) >= -std::log(error_chance)) {
        ++ruled_out;
    }
    if (ruled_out == 0) {
        return {median(std::move(ratios)), 0, std::numeric_limits<double>::infinity()};
    }
    std::ranges::sort(ratios);
    return {median(ratios), ratios[ruled_out - 1], ratios[rounds - ruled_out]};
}

std::optional<Outcome> decide(const std::vector<double>& ratios, double threshold, bool last_look) {
    const Interval interval = interval_of(ratios);
    const double limit = 1 + threshold;
    if (interval.low > limit) {
        return Outcome::slower;
    }
    if (interval.high > limit) {
        return last_look ? std::optional(Outcome::inconclusive) : std::nullopt;
    }
    // The case passes either way, so spend only a few more rounds on choosing between `same` and `faster`.
    constexpr std::size_t rounds_to_classify = 40;
    const bool clear = interval.high < 1 / limit || interval.low >= 1 / limit;
    if (!clear && !last_look && ratios.size() < rounds_to_classify) {
        return std::nullopt;
    }
    return interval.high < 1 && interval.value < 1 / limit ? Outcome::faster : Outcome::same;
}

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
