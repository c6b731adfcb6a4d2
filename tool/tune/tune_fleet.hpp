#pragma once

// Tuning on all the devices that the command has: one search for each kind of device.

#include "tool/common_options.hpp"
#include "tool/tune/tune_job.hpp"
#include "tuner/cluster/fleet.hpp"

namespace gputune {

/// The ranks' devices, or with no coordinator those that --device names. Tells the user what they are.
cluster::Fleet open_fleet(cluster::Coordinator* coordinator, const CommonOptions& options);

struct FleetTuning {
    std::vector<JobTuning> kinds;
    std::exception_ptr failure; ///< Of one kind's search, which does not cost the others their results.
};

/// The searches run at the same time, each with a session of its own, and learn from each other through the store.
FleetTuning tune_on_fleet(const Job& job, const cluster::Fleet& fleet,
                          const std::function<TuneSession()>& make_session);

/// With a coordinator, its ranks play the launches.
Tuning tune_recording_on(cluster::Coordinator* coordinator, const fs::path& path, TuneSession session);

/// What one device did for a search that several shared.
struct Share {
    std::string name;
    std::size_t visits = 0;
    std::optional<double> bias; ///< Its time over the first device's, where that was measured.
};

/// Empty for a search on one device.
std::vector<Share> shares_of(const Tuning& tuning);
std::string shares_text(const Tuning& tuning);

} // namespace gputune
