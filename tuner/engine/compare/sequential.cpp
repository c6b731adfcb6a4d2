#include "tuner/engine/compare/sequential.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace gputune::gate {
namespace {

/// Each round falls on either side of the true median like a fair coin. This is the log likelihood ratio of a biased
/// coin, with a Beta(1/2, 1/2) prior, against a fair one. By Ville's inequality, a fair coin's ratio ever reaches 1/p
/// with probability at most p, so the test stays valid when it is repeated after every round.
double log_winnings(std::size_t heads, std::size_t tosses) {
    const auto all = static_cast<double>(tosses);
    const auto some = static_cast<double>(heads);
    return all * std::numbers::ln2 + std::lgamma(some + 0.5) + std::lgamma(all - some + 0.5) - std::lgamma(all + 1) -
           std::log(std::numbers::pi);
}

} // namespace

Interval interval_of(std::vector<double> ratios) {
    const std::size_t rounds = ratios.size();
    std::size_t ruled_out = 0;
    while (2 * ruled_out < rounds && log_winnings(ruled_out, rounds) >= -std::log(error_chance)) {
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
    constexpr std::size_t rounds_for_a_word = 40;
    const bool clear = interval.high < 1 / limit || interval.low >= 1 / limit;
    if (!clear && !last_look && ratios.size() < rounds_for_a_word) {
        return std::nullopt;
    }
    return interval.high < 1 && interval.value < 1 / limit ? Outcome::faster : Outcome::same;
}

} // namespace gputune::gate
