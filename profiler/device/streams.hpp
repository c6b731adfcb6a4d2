#pragma once

// Streams by which two kernels can each have a part of a GPU. On another device they are streams like any other.

#include "profiler/device/device.hpp"

namespace gputune {

/// A cut of the SMs in two.
struct Partition {
    int sms = 0;       ///< Of the first part, which the device may round up.
    bool rest = false; ///< Whether the other part is meant.
};

constexpr int first_partition_stream = -16;

/// Its kernels run only on that part of the SMs. Using it throws KernelFailure (limits) where the driver cannot do
/// that.
constexpr int partition_stream(Partition partition) {
    return first_partition_stream - 2 * partition.sms - (partition.rest ? 1 : 0);
}

constexpr std::optional<Partition> partition_of(int stream) {
    const int code = first_partition_stream - stream;
    return code < 0 ? std::nullopt : std::optional(Partition{code / 2, code % 2 == 1});
}

} // namespace gputune
