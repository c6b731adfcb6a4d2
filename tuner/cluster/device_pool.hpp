#pragma once

#include "tuner/cluster/coordinator.hpp"

namespace gputune::cluster {

/// The devices that one `tune` command has, on this machine or on the ranks of a cluster.
struct DevicePool {
    struct Unit {
        std::string name; ///< "cuda:1", "rank 3 on node17"
        std::unique_ptr<Executor> executor;
    };
    /// Identical devices, which share one search and one compile cache.
    using Group = std::vector<Unit>;

    std::vector<Group> groups;
};

/// Whether times on the two devices are comparable.
using SameDevice = std::function<bool(const DeviceInfo&, const DeviceInfo&)>;

DevicePool open_local_pool(const std::vector<std::string>& specs, double launch_timeout_ms, const SameDevice& alike);

/// The coordinator must outlive the pool.
DevicePool gather_pool(Coordinator& coordinator, const SameDevice& alike, const Notify& notify);

/// An executor that forwards to the first of `executors` that is not lost. They must outlive it.
std::unique_ptr<Executor> first_working(std::vector<Executor*> executors);

} // namespace gputune::cluster
