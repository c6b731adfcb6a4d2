#pragma once

// Runs a workload: together on one device, or placed on several.

#include "tuner/engine/run/chosen_job.hpp"
#include "tuner/engine/run/workload.hpp"
#include "tuner/schedule/co_scheduler.hpp"
#include "tuner/schedule/dispatcher.hpp"

namespace gputune {

struct ScheduleRequest {
    bool fresh = false;     ///< Leaves stored plans and times unread.
    bool baselines = false; ///< Runs the placements that it would otherwise only predict.
};

struct TogetherResult {
    struct Task {
        ChosenConfig chosen;
        double alone_ms = 0;
        double mix_intensity = 0;
    };

    std::vector<Task> tasks; ///< In the workload's order.
    CoSchedule schedule;
    std::string details; ///< All of it as JSON, as it is stored.
};

/// Finds which tasks to run together, and in what slices.
TogetherResult run_together(const Workload& workload, const Devices& devices, const ScheduleRequest& request,
                            const Environment& environment);

struct PlacedResult {
    struct TaskOnDevice {
        std::size_t task = 0;
        std::size_t device = 0;
        ChosenConfig chosen;
        std::size_t copies = 0;
        double predicted_ms = 0;
        std::string basis;
        std::optional<SizedTime> measured;
    };
    struct Plan {
        double predicted_ms = 0;
        std::optional<double> measured_ms;
    };
    /// When the larger of two devices starts to win.
    struct JobCrossover {
        std::string job;
        std::size_t larger = 0;
        std::size_t smaller = 0;
        Crossover sizes;
    };

    Dispatched done;
    std::vector<TaskOnDevice> tasks;
    Plan placed;
    Plan first_device;
    Plan each_on_fastest;
    std::vector<JobCrossover> crossovers;
    Timeline timeline;
    std::string details; ///< All but the timeline as JSON.
};

/// Finds which task to run where.
PlacedResult run_placed(const Workload& workload, const Devices& devices, const ScheduleRequest& request,
                        const Environment& environment);

// The rest is shared by those two.

/// Which of the devices the task may run on. Throws InputError where it names one that is not among them.
std::vector<bool> allowed_devices(const TaskSpec& task, const Devices& devices);

/// Gives a compiled and verified task its handovers, out of the earlier tasks' results, and runs it for its own.
void run_unsliced(Executor& executor, const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier);
/// Only the first half of that.
void take_handovers(const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier);

/// Of the tasks' counts and dependencies, and of their jobs as they were chosen.
Hash workload_fingerprint(const Workload& workload, const std::vector<const ChosenJob*>& jobs);

} // namespace gputune
