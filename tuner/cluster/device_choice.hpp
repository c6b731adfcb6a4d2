#pragma once

// What --device means where it may name several devices, on one machine and for one rank of many.

#include "tuner/cluster/rank.hpp"

namespace gputune::cluster {

/// "cuda:0,cuda:1", "all" for every GPU, or one device. Throws InputError for a device that is named twice.
std::vector<std::string> device_specs(const std::string& option);

/// Of the devices that --device names, or else of all GPUs, the one that falls to this placement. Ranks that are left
/// with the same cores of a CPU take one each, and each is bound to its own.
RankDevice open_rank_device(const std::string& option, double launch_timeout_ms, const RankPlacement& placement);

} // namespace gputune::cluster
