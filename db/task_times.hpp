#pragma once

// A job's measured times on a device, including transfers. Placement predicts other sizes from them.

#include "db/context.hpp"

namespace gputune {

struct TaskTime {
    Config constants; ///< Set by the store, from the context.
    double bytes = 0; ///< Moved to and from the device.
    double kernel_ms = 0;
    double transfer_ms = 0;
};

/// Replaces the time stored for this context.
void save_task_time(const Store& store, const Context& context, const TaskTime& time);
/// The latest time at each size for this job, source version, device, driver and compiler. Oldest first.
std::vector<TaskTime> task_times(const Store& store, const Context& context);

} // namespace gputune
