#pragma once

#include "tuner/cluster/coordinator.hpp"

namespace gputune::cluster {

/// The devices that one `tune` command has, on this machine or on the ranks of a cluster.
struct DevicePool {
    struct Unit {
        std::string name; ///< "cuda:1", "rank 3 on node17"
        std::unique_ptr<Executor> executor;
    };
    /// Identical devices, which share one search. What one of them has compiled, no other compiles again.
    using Group = std::vector<Unit>;

    std::vector<Group> groups;
};

/// Whether a time taken on one device holds for the other.
using SameDevice = std::function<bool(const DeviceInfo&, const DeviceInfo&)>;

DevicePool open_local_pool(const std::vector<std::string>& specs, double launch_timeout_ms, const SameDevice& alike);

/// The coordinator must outlive the pool.
DevicePool gather_pool(Coordinator& coordinator, const SameDevice& alike, const Notify& notify);

/// For work that needs one device of a group: the first that has not been lost. The executors must outlive it.
std::unique_ptr<Executor> first_working(std::vector<Executor*> executors);

} // namespace gputune::cluster
