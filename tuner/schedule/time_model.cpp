#include "tuner/schedule/time_model.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {

SizedTime typical_time(std::vector<SizedTime> times) {
    std::ranges::sort(times, {}, &SizedTime::total_ms);
    return times.at((times.size() - 1) / 2);
}

TimeModel::TimeModel(std::vector<SizedTime> history) : history_(std::move(history)) {
    std::erase_if(history_, [](const SizedTime& time) { return time.bytes <= 0 || time.total_ms() <= 0; });
    std::ranges::stable_sort(history_, {}, &SizedTime::bytes);
    const auto repeats = std::ranges::unique(history_, {}, &SizedTime::bytes);
    history_.erase(repeats.begin(), repeats.end());
}

bool TimeModel::covers(double bytes) const {
    return history_.size() > 1 && history_.front().bytes <= bytes && bytes <= history_.back().bytes;
}

std::optional<SizedTime> TimeModel::predict(double bytes) const {
    constexpr double furthest = 4;
    if (history_.size() < 2 || bytes * furthest < history_.front().bytes || bytes > history_.back().bytes * furthest) {
        return std::nullopt;
    }
    const auto above = std::ranges::lower_bound(history_.begin() + 1, history_.end() - 1, bytes, {}, &SizedTime::bytes);
    const SizedTime& low = *(above - 1);
    const SizedTime& high = *above;
    const auto follow = [&](double SizedTime::* part, double steepest) {
        constexpr double least_ms = 1e-6;
        const double power =
            std::log((high.*part + least_ms) / (low.*part + least_ms)) / std::log(high.bytes / low.bytes);
        // Two noisy times at close sizes can have any slope, which must not be extrapolated.
        const SizedTime& from = bytes > high.bytes ? high : low;
        return from.*part * std::pow(bytes / from.bytes, covers(bytes) ? power : std::clamp(power, 0.0, steepest));
    };
    return SizedTime{bytes, follow(&SizedTime::kernel_ms, 3), follow(&SizedTime::transfer_ms, 1)};
}

std::optional<Crossover> find_crossover(const TimeModel& first, const TimeModel& second) {
    if (first.history().size() < 2 || second.history().size() < 2) {
        return std::nullopt;
    }
    Crossover crossover{std::max(first.history().front().bytes, second.history().front().bytes),
                        std::min(first.history().back().bytes, second.history().back().bytes)};
    if (crossover.least_bytes >= crossover.most_bytes) {
        return std::nullopt;
    }
    constexpr int points = 512;
    for (int point = points; point >= 0; --point) {
        const double bytes = crossover.least_bytes * std::pow(crossover.most_bytes / crossover.least_bytes,
                                                              static_cast<double>(point) / points);
        if (first.predict(bytes).value().total_ms() >= second.predict(bytes).value().total_ms()) {
            break;
        }
        crossover.wins_from = bytes;
    }
    return crossover;
}

} // namespace gputune
