#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace gputune {

/// Remembers the split whose slowest device was quickest. Where devices slow each other, as two workers on one GPU do,
/// their speeds say nothing of what another split would take, and following them can make every iteration slower.
class BestSplit {
public:
    /// The share by which an iteration must be slower than the best to count against its split.
    static constexpr double clearly_slower = 0.05;

    /// Takes an iteration, with a time of 0 for a device that had no work. Returns the shares for the next one, or
    /// nothing to leave those to the devices' speeds.
    std::optional<std::vector<double>> overrule(std::vector<double> shares, std::span<const double> times);

private:
    /// In iterations, between two tries of the first split.
    static constexpr std::int64_t least_spacing = 16;

    struct Round {
        std::vector<double> shares;
        std::vector<double> times;
        double time = 0; ///< The longest.
    };

    std::optional<std::vector<double>> watch(const Round& round);
    std::vector<double> return_to(const Round& earlier);
    std::vector<double> judge_return(const Round& round);
    bool goes_on_holding(const Round& round, const Round& last);

    /// Noise can lead the best split astray step by step, so the first is tried again now and then if it looks quicker.
    Round first_;
    std::int64_t behind_first_ = 0; ///< Rounds in a row.
    std::int64_t rounds_ = 0;
    std::int64_t first_due_ = least_spacing;

    Round best_;
    Round last_;
    int slower_rounds_ = 0; ///< In a row.
    Round rival_;           ///< The quickest of those.
    int chances_ = 0;       ///< Left for the best split, which has been returned to, to beat the rival.

    std::int64_t hold_ = 0; ///< Iterations until the devices' speeds are followed again.
    std::int64_t next_hold_ = 8;
    std::vector<double> usual_times_; ///< Of each device, while holding.
};

} // namespace gputune
