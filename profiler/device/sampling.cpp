#include "profiler/device/sampling.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputune {
namespace {

/// How much slower than its steady time a launch can be on a card that has been idle.
constexpr double cold_slowdown = 5;
/// The same for a launch that outlasts the budget, and therefore the GPU's clock ramp-up.
constexpr double long_slowdown = 1.25;
/// A launch far past the cutoff may only have been preempted. It is repeated unless it took this many budgets.
constexpr double second_look_budgets = 100;
/// Times that do not settle are taken as they are after this many batches.
constexpr int most_batches = 3;

/// The number of warm-up samples: the first, and any that follow it and lie outside the scatter of the second half.
std::size_t warm_up_length(const std::vector<double>& times) {
    if (times.size() < 4) {
        return 1;
    }
    const std::size_t half = (times.size() + 1) / 2;
    std::vector<double> late(times.begin() + static_cast<std::ptrdiff_t>(half), times.end());
    const double steady = median(late);
    for (double& time : late) {
        time = std::abs(time - steady);
    }
    const double scatter = std::max(5 * median(late), 0.03 * steady);
    std::size_t length = 1;
    while (length < half && std::abs(times[length] - steady) > scatter) {
        ++length;
    }
    return length;
}

} // namespace

std::vector<double> take_samples(const Sampling& sampling, const LaunchBatch& launch) {
    std::vector<double> times = launch(1);
    const double first = times.at(0);
    const bool spent = first >= sampling.budget_ms;
    const double hopeless_ms = sampling.cutoff_ms * (spent ? long_slowdown : cold_slowdown);
    if (sampling.min_samples <= 1 && (spent || first > hopeless_ms)) {
        return times;
    }
    if (first > hopeless_ms) {
        if (first > second_look_budgets * sampling.budget_ms) {
            return times;
        }
        times.push_back(launch(1).at(0));
        if (times.back() > hopeless_ms) {
            return {times.back()};
        }
    }
    std::size_t warm_up = 1;
    for (int batch = 0; batch < most_batches; ++batch) {
        const auto counted = static_cast<double>(times.size() - warm_up);
        const double left_ms = sampling.budget_ms - std::accumulate(times.begin(), times.end(), 0.0);
        const double room = sampling.max_samples - counted;
        const double affordable = times.back() > 0 ? std::min(left_ms / times.back(), room) : room;
        const bool losing = batch > 0 && *std::ranges::min_element(times) > sampling.cutoff_ms;
        const double wanted = std::max({affordable, sampling.min_samples - counted, 1 - counted});
        if (wanted < 1 || losing) {
            break;
        }
        const std::vector<double> more = launch(static_cast<int>(wanted));
        times.insert(times.end(), more.begin(), more.end());
        warm_up = warm_up_length(times);
    }
    const auto most = static_cast<std::size_t>(std::max({sampling.min_samples, sampling.max_samples, 1}));
    const auto least = static_cast<std::size_t>(std::max(sampling.min_samples, 1));
    const std::size_t kept = std::clamp(times.size() - warm_up, std::min(least, times.size() - 1), most);
    times.erase(times.begin(), times.end() - static_cast<std::ptrdiff_t>(kept));
    return times;
}

} // namespace gputune
