#pragma once

// Runs a job again and again, with its grid divided between devices and divided anew after each iteration.

#include "profiler/base/timeline.hpp"
#include "profiler/client/executor.hpp"

namespace gputune {

struct SplitDevice {
    Executor* executor = nullptr;
    std::string name;
    Variant variant; ///< Compiled, in the device's own configuration.
};

struct Iteration {
    double time_ms = 0;      ///< With transfers, merging and balancing, and without verifying.
    double balancing_ms = 0; ///< Of that, choosing the next split.
    std::vector<double> shares;
    std::vector<double> device_ms; ///< Each one's own work; 0 where it had none, or failed.
    bool verified = false;
};

struct SplitOptions {
    std::size_t axis = 0;
    std::int64_t iterations = 1;
    std::int64_t verify_every = 1; ///< The first and the last are always verified.
    std::vector<double> shares;    ///< To start from; empty for an even split.
    bool rebalance = true;
    /// The host verifies an iteration while the next one runs, which would slow a device that is the host's own cores.
    bool verify_meanwhile = false;
    std::function<void(const Iteration&)> on_iteration = [](const Iteration&) {};
    std::function<void(const std::string&)> on_note = [](const std::string&) {};
};

struct SplitResult {
    std::vector<Iteration> iterations;
    double starting_ms = 0; ///< What an iteration takes in the first split, once the devices are warm.
    std::int64_t units = 0;
    std::vector<double> next_shares; ///< What a further iteration would get.
    std::vector<std::string> lost;   ///< The devices that failed, by name.
    std::vector<Blob> outputs;       ///< Of the last iteration, for each buffer; empty for inputs.
    Timeline timeline;               ///< Of the iterations end to end.
};

/// The first device's variant must have been verified. Throws NegativeAnswer if a joined output differs from the
/// unsliced run's, or if every device fails.
SplitResult run_split(const std::vector<SplitDevice>& devices, const SplitOptions& options);

} // namespace gputune
