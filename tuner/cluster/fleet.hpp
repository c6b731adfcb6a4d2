#pragma once

#include "tuner/cluster/coordinator.hpp"

namespace gputune::cluster {

/// The devices that one `tune` command has, on this machine or on the ranks of a cluster.
struct Fleet {
    struct Unit {
        std::string name; ///< "cuda:1", "rank 3 on node17"
        std::unique_ptr<Station> station;
    };
    /// Identical devices, which share one search. What one of them has compiled, no other compiles again.
    using Team = std::vector<Unit>;

    std::vector<Team> teams;
};

/// Whether a time taken on one device holds for the other.
using Likeness = std::function<bool(const DeviceInfo&, const DeviceInfo&)>;

Fleet open_local_fleet(const std::vector<std::string>& specs, double launch_timeout_ms, const Likeness& alike);

/// The coordinator must outlive the fleet.
Fleet muster_fleet(Coordinator& coordinator, const Likeness& alike, const Notify& notify);

/// For work that needs one device of a team: the first that has not been lost. The stations must outlive it.
std::unique_ptr<Station> first_working(std::vector<Station*> stations);

} // namespace gputune::cluster
