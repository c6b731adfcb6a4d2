#pragma once

// What a job takes on one device, from what it took at other sizes.

#include <optional>
#include <vector>

namespace gputune {

struct SizedTime {
    double bytes = 0; ///< Of the job's buffers.
    double kernel_ms = 0;
    double transfer_ms = 0;

    [[nodiscard]] double total_ms() const { return kernel_ms + transfer_ms; }
};

/// The median of at least one. The first run is cold, so of two middle ones it is the faster that counts.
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
    double least_bytes = 0; ///< Of the sizes that both devices have run.
    double most_bytes = 0;
    /// From where on the first device is the faster: `least_bytes` if it always is, and nothing if it is not at the
    /// end.
    std::optional<double> wins_from;
};

/// Nothing where the two have no stretch of sizes in common.
std::optional<Crossover> find_crossover(const TimeModel& first, const TimeModel& second);

} // namespace gputune
