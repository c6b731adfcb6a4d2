#pragma once

// Finds the fastest way to run a workload on one device.

#include "profiler/base/timeline.hpp"
#include "profiler/client/executor.hpp"
#include "tuner/schedule/co_plans.hpp"

namespace gputune {

enum class PlanKind : std::uint8_t { serial, streams, paired };

constexpr std::array<std::string_view, 3> plan_kind_names = {"serial", "streams", "paired"};

struct TimedOverlap {
    Overlap overlap;
    double time_ms = 0;
    std::uint64_t samples = 0;
};

struct CoSchedule {
    std::vector<Pairing> pairings;
    std::vector<std::vector<TimedOverlap>> tried; ///< For each pairing. Empty where the pairings were given.
    /// Medians of interleaved runs, by PlanKind. Nothing for a plan that failed, or that has nothing to add.
    std::array<std::optional<double>, 3> time_ms;
    PlanKind kept = PlanKind::serial;
    Timeline timeline;
    std::vector<std::string> notes;

    [[nodiscard]] double ms_of(PlanKind kind) const { return time_ms.at(static_cast<std::size_t>(kind)).value(); }
};

/// Every plan that is timed has been verified against the tasks' unsliced runs. With `known` pairings, from an earlier
/// run, no slice sizes are searched.
CoSchedule co_schedule(Executor& executor, const std::vector<CoTask>& tasks,
                       const std::optional<std::vector<Pairing>>& known);

} // namespace gputune
