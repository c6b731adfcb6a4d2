#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace gputune {

/// Remembers the split with the shortest iteration time. When devices slow each other down, as two workers on one GPU
/// do, their speeds do not predict another split's time, and balancing by speed can make every iteration slower.
class BestSplit {
public:
    /// The share by which an iteration must be slower than the best to count against its split.
    static constexpr double clearly_slower = 0.05;

    /// Records an iteration, with a time of 0 for a device that had no work. Returns the shares for the next one, or
    /// nothing if the caller should balance by speed.
    std::optional<std::vector<double>> overrule(std::vector<double> shares, std::span<const double> times);

private:
    /// Iterations between two retries of the first split.
    static constexpr std::int64_t least_spacing = 16;

    struct Round {
        std::vector<double> shares;
        std::vector<double> times;
        double time = 0; ///< The slowest device's time.
    };

    std::optional<std::vector<double>> watch(const Round& round);
    std::vector<double> return_to(const Round& earlier);
    std::vector<double> judge_return(const Round& round);
    bool goes_on_holding(const Round& round, const Round& last);

    /// Noise can make the best split drift, so the first split is retried now and then if it looks faster.
    Round first_;
    std::int64_t behind_first_ = 0; ///< Consecutive rounds.
    std::int64_t rounds_ = 0;
    std::int64_t first_due_ = least_spacing;

    Round best_;
    Round last_;
    int slower_rounds_ = 0; ///< Consecutive rounds.
    Round rival_;           ///< The fastest of those slower rounds.
    int chances_ = 0;       ///< Rounds left for the restored best split to beat the rival.

    std::int64_t hold_ = 0; ///< Iterations until balancing by speed resumes.
    std::int64_t next_hold_ = 8;
    std::vector<double> usual_times_; ///< Per device, while holding.
};

} // namespace gputune
