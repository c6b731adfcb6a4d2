#pragma once

// How a workload was scheduled, or a grid split between devices.

#include "db/store.hpp"
#include "profiler/base/hash.hpp"

#include "profiler/base/timeline.hpp"

namespace gputune {

struct PlanRecord {
    std::string kind;    ///< "schedule", "placement", "streams" or "split".
    std::string name;    ///< Of the workload or job.
    Hash fingerprint;    ///< Of all that must match for it to be reused, the devices included.
    std::string devices; ///< Their names, for people.
    double time_ms = 0;
    double baseline_ms = 0;     ///< Of the plain way: serial, one device, one stream or an even split. 0 if untimed.
    std::string details = "{}"; ///< A JSON object: the plan itself.
    Timeline timeline;          ///< Only as much of its start is stored as a page can draw.
    std::string created;        ///< Set by the store.
};

void save_plan(const Store& store, const PlanRecord& plan);
/// The latest of that kind and fingerprint.
std::optional<PlanRecord> stored_plan(const Store& store, const std::string& kind, const Hash& fingerprint);
/// The latest of each kind, name and set of devices.
std::vector<PlanRecord> latest_plans(const Store& store);

} // namespace gputune
