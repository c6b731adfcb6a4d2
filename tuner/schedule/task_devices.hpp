#pragma once

// A workload loaded on several devices. Each can run any whole task, with inputs and outputs in host memory.

#include "profiler/client/executor.hpp"
#include "tuner/schedule/task.hpp"
#include "tuner/schedule/time_model.hpp"

namespace gputune {

struct PortableTask : WorkloadTask {
    /// For each device, with `expected` from the unsliced run. Nothing where it may not or cannot run.
    std::vector<std::optional<Variant>> variants;
};

class TaskDevices {
public:
    /// The executors and tasks must outlive it.
    TaskDevices(const std::vector<Executor*>& executors, const std::vector<PortableTask>& tasks);

    /// Loads every task on the device, which must be repeated after a failure. Returns the error, if any.
    std::optional<std::string> hold_all(std::size_t device);
    /// Uploads, launches and downloads, or returns the error. `ran_on` is where each earlier task left its outputs;
    /// without it, the inputs are those of the unsliced run. Calls for different devices may overlap.
    std::variant<SizedTime, std::string> run(std::size_t task, std::size_t device,
                                             const std::vector<std::size_t>* ran_on);
    /// Poisons the outputs on the host and the device, so that an earlier run's data cannot pass verification.
    void poison(std::size_t task, std::size_t device);
    /// Describes any mismatch in the outputs of the task's last run on the device.
    [[nodiscard]] std::optional<std::string> find_mismatch(std::size_t task, std::size_t device) const;

private:
    const std::vector<Executor*>& executors_;
    const std::vector<PortableTask>& tasks_;
    std::vector<std::vector<std::vector<Blob>>> results_; ///< By task, device and buffer.
};

/// The bytes copied to and from the device. A job's timing history is keyed by this size.
double moved_bytes(const Variant& variant);

} // namespace gputune
