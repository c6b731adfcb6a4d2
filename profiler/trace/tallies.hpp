#pragma once

// Running totals over events in the order of their starts, in memory that does not grow with their number.

#include "profiler/trace/summary.hpp"
#include "profiler/trace/trace_reader.hpp"

#include <random>
#include <unordered_set>

namespace gputune::trace {

class KernelTally {
public:
    KernelTally(std::string name, std::size_t device);
    /// `operation` must outlive this object, as must `replay`.
    void add(const Operation& operation, std::uint64_t grid, std::uint64_t length_ns);
    void add(const Operation& operation, const ProcessTrace::ReadReplay& replay);
    [[nodiscard]] const std::string& name() const { return summary_.facts.kernel; }
    KernelSummary finish();

private:
    [[nodiscard]] StepFacts facts_of(const Operation& operation, std::uint64_t grid) const;

    struct Sample {
        std::uint32_t shape = 0; ///< A hash of the launch shape.
        float ns = 0;
    };

    /// The times of the leading shape if it holds most of the time, so that the median belongs to the shape shown.
    [[nodiscard]] std::vector<double> dominant_shape_samples() const;

    KernelSummary summary_;
    std::vector<Sample> samples_;
    std::minstd_rand random_;
    // Boyer and Moore's vote, weighted by time, finds the shape that holds the majority if any does.
    const Operation* leading_operation_ = nullptr;
    std::uint64_t leading_grid_ = 0;
    std::uint64_t lead_ns_ = 0;
    std::vector<std::pair<const Operation*, const ProcessTrace::ReadReplay*>> replays_;
};

class DeviceTally {
public:
    explicit DeviceTally(DeviceInfo info) : summary_{.info = std::move(info)} {}
    /// Times are from the start of the trace. `name` must outlive this object.
    void add(std::uint64_t start_ns, std::uint64_t end_ns, std::uint64_t stream, const std::string& name);
    [[nodiscard]] const DeviceInfo& info() const { return summary_.info; }
    DeviceSummary finish();

private:
    void add_gap(std::uint64_t end_ns, const std::string& next);

    DeviceSummary summary_;
    std::unordered_set<std::uint64_t> streams_;
    const std::string* last_to_end_ = nullptr;
    std::uint64_t first_ns_ = 0;
    std::uint64_t busy_until_ns_ = 0;
    std::uint64_t overlapped_until_ns_ = 0;
    std::uint64_t idle_ns_ = 0;
    std::uint64_t overlapped_ns_ = 0;
};

constexpr double in_ms(std::uint64_t ns) {
    return static_cast<double>(ns) / 1e6;
}

} // namespace gputune::trace
