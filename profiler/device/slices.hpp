#pragma once

// Which blocks, and which bytes of each buffer, belong to a stretch of the grid's last axis.

#include "profiler/device/device.hpp"
#include "profiler/device/variant.hpp"

namespace gputune {

/// Steps [first, first + count) along one axis of a grid.
struct AxisRange {
    std::int64_t first = 0;
    std::int64_t count = 0;
};

struct ByteRange {
    std::size_t offset = 0;
    std::size_t bytes = 0;
};

/// Part `index` of `parts` that differ by at most one step.
AxisRange even_part(std::int64_t steps, std::int64_t parts, std::int64_t index);

BlockRange blocks_of(const Extent& grid, std::size_t axis, AxisRange stretch);

/// The bytes that the stretch may write, in a grid of `steps` steps. The last step owns the rest of the buffer.
ByteRange owned_bytes(const Buffer& buffer, std::int64_t steps, AxisRange stretch);
/// The bytes that the stretch may read: its own, plus the halo on each side.
ByteRange needed_bytes(const Buffer& buffer, std::int64_t steps, AxisRange stretch);

} // namespace gputune
