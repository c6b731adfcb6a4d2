#pragma once

// Resolves a --device option that may name several devices, on one machine or for one MPI rank.

#include "tuner/cluster/rank.hpp"

namespace gputune::cluster {

/// "cuda:0,cuda:1", "all" for every GPU, or one device. Throws InputError for a device that is named twice.
std::vector<std::string> device_specs(const std::string& option);

/// Opens this rank's device, from those in --device or else from all GPUs. CPU ranks that share the same cores are each
/// bound to a different one.
RankDevice open_rank_device(const std::string& option, double launch_timeout_ms, const RankPlacement& placement);

} // namespace gputune::cluster
