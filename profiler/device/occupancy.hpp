#pragma once

#include "profiler/device/binary.hpp"

namespace gputune {

/// How much of an SM a kernel can fill, in theory. All zeros on the CPU, and for a block that cannot launch.
struct Occupancy {
    int blocks_per_sm = 0;
    double share = 0; ///< Resident threads over the most that an SM holds.
    std::string
        limited_by; ///< "registers", "shared memory", "blocks per SM", "barriers" or "block size"; empty if full.
};

Occupancy occupancy_of(const DeviceInfo& device, const Resources& resources, std::int64_t threads_per_block,
                       std::int64_t dynamic_shared);

/// 90 for "sm_90" and "sm_90a"; 0 for a CPU architecture.
int capability_of(const std::string& architecture);

/// The limits of any GPU of one architecture, such as "sm_90", for work that needs no device. Counts that differ from
/// card to card are those of a typical one. Throws InputError for an architecture that is not known.
DeviceInfo describe_architecture(const std::string& architecture);

} // namespace gputune
