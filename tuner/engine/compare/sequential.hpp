#pragma once

// A sequential test on paired timings of whether one version is slower. It stays valid however often it is run.

#include "profiler/base/statistics.hpp"
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gputune::gate {

enum class Outcome : std::uint8_t { same, faster, slower, wrong, is_new, inconclusive };

constexpr std::string_view name_of(Outcome outcome) {
    constexpr std::array<std::string_view, 6> names = {"same", "faster", "slower", "wrong", "new", "inconclusive"};
    return names.at(static_cast<std::size_t>(outcome));
}

/// The probability that the true median ever lies outside its interval, over all tests together.
constexpr double error_chance = 0.001;

/// Each ratio is one round's new time over its old time. Nothing is assumed of their distribution. The result is their
/// median, with bounds of 0 and infinity until there are enough rounds to say more.
Interval interval_of(std::vector<double> ratios);

/// `same`, `faster` or `slower`, or nothing while more rounds could change the answer. `threshold` is 0.03 for 3%.
/// The last look always answers, if only with `inconclusive`.
std::optional<Outcome> decide(const std::vector<double>& ratios, double threshold, bool last_look);

} // namespace gputune::gate
