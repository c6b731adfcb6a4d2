#pragma once

// A workload held on several devices, any of which can run any task whole, from and to the host's memory.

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

    /// Puts every task on the device, as it must be again after a failure. Returns why it could not, if so.
    std::optional<std::string> hold_all(std::size_t device);
    /// Uploads, launches and downloads; or says why not. `ran_on` is where each earlier task left its outputs, and
    /// without it, the inputs are those of the unsliced run. Calls for different devices may overlap.
    std::variant<SizedTime, std::string> run(std::size_t task, std::size_t device,
                                             const std::vector<std::size_t>* ran_on);
    /// So that what an earlier run left, on the host or the device, cannot pass for an output.
    void poison(std::size_t task, std::size_t device);
    /// Why the outputs of its last run there are wrong, if they are.
    [[nodiscard]] std::optional<std::string> find_mismatch(std::size_t task, std::size_t device) const;

private:
    const std::vector<Executor*>& executors_;
    const std::vector<PortableTask>& tasks_;
    std::vector<std::vector<std::vector<Blob>>> results_; ///< By task, device and buffer.
};

/// The size by which a job's history is kept: that of the buffers which cross to and from the device.
double moved_bytes(const Variant& variant);

} // namespace gputune
