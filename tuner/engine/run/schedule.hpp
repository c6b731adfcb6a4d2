#pragma once

// Runs a workload: together on one device, or placed on several.

#include "tuner/engine/run/chosen_job.hpp"
#include "tuner/engine/run/workload.hpp"
#include "tuner/schedule/co_scheduler.hpp"
#include "tuner/schedule/dispatcher.hpp"

namespace gputune {

struct ScheduleRequest {
    bool fresh = false;     ///< Ignore stored plans and times.
    bool baselines = false; ///< Run the baseline placements instead of predicting them.
};

struct TogetherResult {
    struct Task {
        ChosenConfig chosen;
        double alone_ms = 0;
        double mix_intensity = 0;
    };

    std::vector<Task> tasks; ///< In the workload's order.
    CoSchedule schedule;
    std::string details; ///< The whole result as JSON, as stored.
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
    std::string details; ///< Everything except the timeline, as JSON.
};

/// Finds which task to run where.
PlacedResult run_placed(const Workload& workload, const Devices& devices, const ScheduleRequest& request,
                        const Environment& environment);

// Helpers shared by run_together and run_placed.

/// Which of the devices the task may run on. Throws InputError where it names one that is not among them.
std::vector<bool> allowed_devices(const TaskSpec& task, const Devices& devices);

/// Fills a compiled and verified task's handovers from earlier tasks' results, then runs it to get its own results.
void run_unsliced(Executor& executor, const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier);
/// Fills the handovers without running the task.
void take_handovers(const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier);

/// A hash of the tasks' counts, dependencies and chosen jobs.
Hash workload_fingerprint(const Workload& workload, const std::vector<const ChosenJob*>& jobs);

} // namespace gputune
