#pragma once

// What a job has cost on a device, transfers included, from which placement predicts other sizes.

#include "db/context.hpp"

namespace gputune {

struct TaskTime {
    Config constants; ///< Set by the store, from the context.
    double bytes = 0; ///< Moved to and from the device.
    double kernel_ms = 0;
    double transfer_ms = 0;
};

/// Replaces the context's earlier one.
void save_task_time(const Store& store, const Context& context, const TaskTime& time);
/// The latest at each size, of this job and version of the source on this device, driver and compiler. Oldest first.
std::vector<TaskTime> task_times(const Store& store, const Context& context);

} // namespace gputune
