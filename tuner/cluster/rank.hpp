#pragma once

#include "profiler/client/executor.hpp"
#include "tuner/cluster/messages.hpp"
#include "tuner/cluster/transport.hpp"

namespace gputune::cluster {

/// A rank's device. In a replay there is no executor.
struct RankDevice {
    std::unique_ptr<Executor> executor;
    std::string unit;
    std::string toolchain;
};

/// The number of keep-alives that each rank sends per timeout period.
constexpr double keep_alives = 10;

/// The main loop of every rank but 0: opens the device, and serves rank 0 until told to shut down. Device errors are
/// passed to rank 0, which reports them.
void serve_rank(Transport& transport, const std::string& job, double rank_timeout_ms,
                const std::function<RankDevice()>& open_rank_device);

// Resolves a --device option that may name several devices, on one machine or for one MPI rank.

/// "cuda:0,cuda:1", "all" for every GPU, or one device. Throws InputError for a device that is named twice.
std::vector<std::string> device_specs(const std::string& option);

/// Opens this rank's device, from those in --device or else from all GPUs. CPU ranks that share the same cores are each
/// bound to a different one.
RankDevice open_rank_device(const std::string& option, double launch_timeout_ms, const RankPlacement& placement);

} // namespace gputune::cluster
