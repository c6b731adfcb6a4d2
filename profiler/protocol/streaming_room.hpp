#pragma once

// How much of a device a streamed job may take. The parent and the worker must agree on it.

#include "profiler/device/variant.hpp"

#include <algorithm>

namespace gputune {

/// Leaves some memory for the driver and other programs. A `limit` of 0 means no limit.
inline std::size_t streaming_bytes(std::size_t free_bytes, std::size_t limit) {
    return std::min(free_bytes / 10 * 8, limit > 0 ? limit : free_bytes);
}

/// Verifying on the device keeps each buffer, its fill, two outputs of the reference, and the chunks.
inline bool has_room_to_verify(const Variant& variant, std::size_t usable_bytes) {
    constexpr std::size_t copies = 5;
    std::size_t bytes = 0;
    for (const Buffer& buffer : variant.buffers) {
        bytes += buffer.bytes();
    }
    return copies * bytes <= usable_bytes;
}

} // namespace gputune
