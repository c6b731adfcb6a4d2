#pragma once

// A workload's tasks on every device, with their predicted times.

#include "tuner/engine/run/schedule.hpp"
#include "tuner/schedule/placement.hpp"
#include "tuner/schedule/task_devices.hpp"

namespace gputune {

struct TaskCost {
    double time_ms = INFINITY;
    std::string basis; ///< "stored", "interpolated", "extrapolated" or "probed"; empty where the task cannot run.
};

class TaskCosts {
public:
    /// Compiles each task for each device, verifies it on the first, loads it on all, and times it where the store has
    /// too little history.
    TaskCosts(const Workload& workload, const Devices& devices, bool fresh, const Environment& environment);

    [[nodiscard]] PlacementProblem problem() const;
    /// Tasks that differ only in name, count and order are compiled, verified and loaded once, under the first's index.
    [[nodiscard]] std::size_t first_alike(std::size_t task) const { return first_alike_[task]; }
    [[nodiscard]] const TaskCost& cost(std::size_t task, std::size_t device) const {
        return costs_[first_alike(task)][device];
    }
    /// Null where the task may not run.
    [[nodiscard]] const ChosenJob* job(std::size_t task, std::size_t device) const {
        return jobs_[first_alike(task)][device].get();
    }
    [[nodiscard]] const Store& store() const { return store_; }
    [[nodiscard]] TaskDevices& held() { return *held_; }
    /// Adds a measured time to the history.
    void save(std::size_t task, std::size_t device, const SizedTime& time) const;
    /// The time model of the task's job on the device.
    [[nodiscard]] TimeModel model(std::size_t task, std::size_t device) const;

private:
    void choose_jobs(std::size_t task);
    void compile_task(std::size_t task);
    void rule_out(std::size_t task, std::size_t device, const std::string& reason);
    void hold(std::size_t device);
    [[nodiscard]] TaskCost predict(std::size_t task, std::size_t device) const;
    void probe(std::size_t task, std::size_t device);

    const Workload& workload_;
    const Devices& devices_;
    const Environment& environment_;
    Store store_;
    std::vector<std::size_t> first_alike_;
    std::vector<std::vector<std::unique_ptr<ChosenJob>>> jobs_;
    std::vector<Variant> results_; ///< Each task's unsliced run.
    std::vector<PortableTask> tasks_;
    std::vector<std::vector<TaskCost>> costs_;
    std::optional<TaskDevices> held_;
};

} // namespace gputune
