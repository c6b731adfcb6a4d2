#pragma once

// Runs a job repeatedly, with its grid split between devices and rebalanced after each iteration.

#include "profiler/base/timeline.hpp"
#include "profiler/client/executor.hpp"

namespace gputune {

struct SplitDevice {
    Executor* executor = nullptr;
    std::string name;
    Variant variant; ///< Compiled, in the device's own configuration.
};

struct Iteration {
    double time_ms = 0;      ///< Includes transfers, merging and balancing, but not verification.
    double balancing_ms = 0; ///< The part of `time_ms` spent choosing the next split.
    std::vector<double> shares;
    std::vector<double> device_ms; ///< Each device's time; 0 if it had no work or failed.
    bool verified = false;
};

struct SplitOptions {
    std::size_t axis = 0;
    std::int64_t iterations = 1;
    std::int64_t verify_every = 1; ///< The first and the last are always verified.
    std::vector<double> shares;    ///< The initial split; empty for an even one.
    bool rebalance = true;
    /// Whether to verify an iteration on the host while the next one runs. This would slow down a CPU device.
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
    std::vector<Blob> outputs;       ///< The last iteration's, per buffer; empty for inputs.
    Timeline timeline;               ///< The iterations, end to end.
};

/// The first device's variant must have been verified. Throws NegativeAnswer if a joined output differs from the
/// unsliced run's, or if every device fails.
SplitResult run_split(const std::vector<SplitDevice>& devices, const SplitOptions& options);

} // namespace gputune
