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
void serve_rank(Transport& transport, const std::string& job, double patience_ms,
                const std::function<RankDevice()>& open_rank_device);

} // namespace gputune::cluster
