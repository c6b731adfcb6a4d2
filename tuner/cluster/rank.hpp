#pragma once

#include "profiler/client/station.hpp"
#include "tuner/cluster/letters.hpp"
#include "tuner/cluster/transport.hpp"

namespace gputune::cluster {

/// A rank's device. In a replay there is no station.
struct Equipment {
    std::unique_ptr<Station> station;
    std::string unit;
    std::string toolchain;
};

/// Rank 0 hears from each rank this many times within its patience.
constexpr double signs_of_life = 10;

/// The life of any rank but 0: it opens its device, and answers rank 0 until it is told to go. What goes wrong with
/// the device is for rank 0 to report.
void serve_rank(Transport& transport, const std::string& job, double patience_ms,
                const std::function<Equipment()>& open_equipment);

} // namespace gputune::cluster
