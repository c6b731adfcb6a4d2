#pragma once

// A workload, as `schedule` runs it.

#include "tool/schedule/outcome.hpp"
#include "tool/schedule/workload.hpp"

namespace gputune {

struct ScheduleSettings {
    Store store;
    bool fresh = false;     ///< Leaves stored plans and times unread.
    bool baselines = false; ///< Runs the placements that it would otherwise only predict.
};

/// Which of the devices the task may run on. Throws InputError where it names one that is not among them.
std::vector<bool> allowed_devices(const TaskSpec& task, const Devices& devices);

/// Gives a compiled and verified task its handovers, out of the earlier tasks' results, and runs it for its own.
void run_unsliced(Station& station, const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier);
/// Only the first half of that.
void take_handovers(const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier);

/// Of the tasks' counts and dependencies, and of their jobs as they were chosen.
Hash workload_fingerprint(const Workload& workload, const std::vector<const ChosenJob*>& jobs);

/// On one device: which tasks to run together, and in what slices.
Outcome run_together(const Workload& workload, const Devices& devices, const ScheduleSettings& settings);
/// On several: which task to run where.
Outcome run_placed(const Workload& workload, const Devices& devices, const ScheduleSettings& settings);

} // namespace gputune
