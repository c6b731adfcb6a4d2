#pragma once

// How a workload was scheduled, or a grid split between devices.

#include "db/store.hpp"
#include "profiler/base/hash.hpp"

#include "db/context.hpp"
#include "profiler/base/timeline.hpp"

namespace gputune {

struct PlanRecord {
    std::string kind;    ///< "schedule", "placement", "streams" or "split".
    std::string name;    ///< The workload's or job's name.
    Hash fingerprint;    ///< Covers all that must match for reuse, including the devices.
    std::string devices; ///< Device names, for display.
    double time_ms = 0;
    double baseline_ms = 0;     ///< Time when serial, on one device or stream, or split evenly. 0 if untimed.
    std::string details = "{}"; ///< A JSON object: the plan itself.
    Timeline timeline;          ///< Truncated in the store to what a report can draw.
    std::string created;        ///< Set by the store.
};

void save_plan(const Store& store, const PlanRecord& plan);
/// The latest plan with this kind and fingerprint.
std::optional<PlanRecord> stored_plan(const Store& store, const std::string& kind, const Hash& fingerprint);
/// The latest plan for each kind, name and set of devices.
std::vector<PlanRecord> latest_plans(const Store& store);

// A job's measured times on a device, including transfers. Placement predicts other sizes from them.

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
