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

/// Rank 0 hears from each rank this many times within its patience.
constexpr double keep_alives = 10;

/// The life of any rank but 0: it opens its device, and answers rank 0 until it is told to go. What goes wrong with
/// the device is for rank 0 to report.
void serve_rank(Transport& transport, const std::string& job, double patience_ms,
                const std::function<RankDevice()>& open_rank_device);

} // namespace gputune::cluster
