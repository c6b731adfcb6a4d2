#pragma once

// UCB on measured times. It needs only the standard library, because libgputune puts it in users' programs.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace gputune {

/// One arm's statistics. They can be saved, and passed to `restore` in a later run.
struct ArmRecord {
    std::uint64_t count = 0;
    double mean = 0;    ///< The mean of the log costs.
    double squares = 0; ///< The sum of squared deviations of the log costs.
    bool retired = false;
};

struct BanditOptions {
    /// The least relative noise that is assumed, however well the samples agree.
    double noise_floor = 0.005;
    /// Tolerate disturbed launches, as in a running program: one slow sample cannot eliminate an arm, and a small share
    /// of the time is spent on retrying slower arms.
    bool robust = true;
};

/// Chooses the cheapest arm. The textbook UCB bonus is so wide that it gives round robin at any real budget, so this
/// bandit works on log costs and scales the bonus by the measured noise. Not thread-safe.
class Bandit {
public:
    explicit Bandit(std::size_t arms, BanditOptions options = {});

    /// Returns each untried arm in turn, then the one with the lowest bound, or nothing once all are retired. It may be
    /// called again before the last choice is reported.
    std::optional<std::size_t> choose();
    /// A cost that is not positive and finite retires the arm.
    void report(std::size_t arm, double cost);
    /// The arm is never chosen or returned again.
    void retire(std::size_t arm);
    void restore(std::size_t arm, const ArmRecord& record);

    /// The arm of least mean cost. Nothing before any has a cost.
    [[nodiscard]] std::optional<std::size_t> best() const;
    /// The arm other than `best` with the lowest bound, unless it is unlikely to be cheaper than `best` by more than
    /// the share `tolerance`. A race is over when there is none.
    [[nodiscard]] std::optional<std::size_t> challenger(double tolerance) const;
    /// The geometric mean of the arm's costs.
    [[nodiscard]] double cost(std::size_t arm) const;
    /// The standard deviation of one cost's logarithm, pooled over the arms.
    [[nodiscard]] double noise() const;
    [[nodiscard]] const std::vector<ArmRecord>& arms() const { return arms_; }

private:
    std::optional<std::size_t> next_untried();
    [[nodiscard]] std::optional<std::size_t> second_chance(std::size_t leader) const;
    void replace(std::size_t arm, const ArmRecord& record);

    BanditOptions options_;
    std::vector<ArmRecord> arms_;
    std::vector<double> errors_; ///< 1 / sqrt(count), cached to avoid a square root per arm in each choice.
    std::size_t untried_ = 0;
    std::size_t cursor_ = 0;
    std::size_t choices_ = 0;
    double total_count_ = 0;
    double total_squares_ = 0;
    double degrees_ = 0;
    /// The remaining budget for retries, in launches of the best arm.
    double credit_ = 0;
};

} // namespace gputune
