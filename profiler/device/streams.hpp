#pragma once

// Streams that give each of two kernels a part of a GPU. On other devices they are ordinary streams.

#include "profiler/device/device.hpp"

namespace gputune {

/// A split of the SMs into two parts.
struct Partition {
    int sms = 0;       ///< The SMs in the first part. The device may round this up.
    bool rest = false; ///< Selects the second part.
};

constexpr int first_partition_stream = -16;

/// A stream that runs only on that part of the SMs. Using it throws KernelFailure (limits) without driver support.
constexpr int partition_stream(Partition partition) {
    return first_partition_stream - 2 * partition.sms - (partition.rest ? 1 : 0);
}

constexpr std::optional<Partition> partition_of(int stream) {
    const int code = first_partition_stream - stream;
    return code < 0 ? std::nullopt : std::optional(Partition{code / 2, code % 2 == 1});
}

} // namespace gputune
