#pragma once

// Predicts a job's time on one device from its times at other sizes.

#include <optional>
#include <vector>

namespace gputune {

struct SizedTime {
    double bytes = 0; ///< The size of the job's buffers.
    double kernel_ms = 0;
    double transfer_ms = 0;

    [[nodiscard]] double total_ms() const { return kernel_ms + transfer_ms; }
};

/// The median of a non-empty list. The first run is cold, so an even count takes the faster of the middle two.
SizedTime typical_time(std::vector<SizedTime> times);

/// Follows a power law between each two neighbouring sizes, which fits linear and cubic work alike, and bends where the
/// data outgrows a cache or a launch stops being mostly latency.
class TimeModel {
public:
    explicit TimeModel(std::vector<SizedTime> history);

    /// Nothing with fewer than two sizes, or too far beyond them.
    [[nodiscard]] std::optional<SizedTime> predict(double bytes) const;
    /// Whether a prediction lies between sizes that were measured.
    [[nodiscard]] bool covers(double bytes) const;
    [[nodiscard]] const std::vector<SizedTime>& history() const { return history_; }

private:
    std::vector<SizedTime> history_;
};

struct Crossover {
    double least_bytes = 0; ///< Within the sizes that both devices have run.
    double most_bytes = 0;
    /// The size from which the first device is faster: `least_bytes` if always, nothing if not at the largest size.
    std::optional<double> wins_from;
};

/// Returns nothing if the two size ranges do not overlap.
std::optional<Crossover> find_crossover(const TimeModel& first, const TimeModel& second);

} // namespace gputune
