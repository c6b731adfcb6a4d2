#pragma once

// Executes a placement, and replans as measured times arrive.

#include "tuner/schedule/placement.hpp"
#include "tuner/schedule/time_model.hpp"

#include <functional>
#include <string>
#include <variant>

namespace gputune {

struct FinishedTask {
    std::size_t group = 0;
    std::size_t device = 0;
    double start_ms = 0;
    SizedTime time;
};

struct LostDevice {
    std::size_t device = 0;
    std::size_t group = 0; ///< The group that it was running.
    std::string reason;
};

struct Dispatched {
    std::vector<FinishedTask> tasks; ///< In the order in which they ended.
    double end_ms = 0;
    int replans = 0;
    std::vector<LostDevice> lost;
    bool complete = true; ///< False if the remaining devices could not run some task.
};

/// Runs one copy of a group on a device, and gives its time or why the device failed. It is called on a thread for each
/// device. `ran_on` has the device of each group that this one waits for.
using RunTask = std::function<std::variant<SizedTime, std::string>(std::size_t group, std::size_t device,
                                                                   const std::vector<std::size_t>& ran_on)>;

/// Without `adapt`, the plan changes only when a device is lost. What `run_task` throws passes through.
Dispatched dispatch(const PlacementProblem& problem, const Placement& plan, bool adapt, const RunTask& run_task);

} // namespace gputune
