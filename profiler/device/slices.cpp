#include "profiler/device/slices.hpp"

#include <algorithm>

namespace gputune {

AxisRange even_part(std::int64_t steps, std::int64_t parts, std::int64_t index) {
    const std::int64_t first = steps * index / parts;
    return {first, steps * (index + 1) / parts - first};
}

BlockRange blocks_of(const Extent& grid, std::size_t axis, AxisRange stretch) {
    BlockRange range{.count = grid};
    range.first.at(axis) = stretch.first;
    range.count.at(axis) = stretch.count;
    return range;
}

ByteRange owned_bytes(const Buffer& buffer, std::int64_t steps, AxisRange stretch) {
    const std::size_t step_bytes = std::min(buffer.slicing.per_block, buffer.count) * size_of(buffer.type);
    if (step_bytes == 0) {
        return {0, buffer.bytes()};
    }
    const auto start_of = [&](std::int64_t step) {
        return step >= steps ? buffer.bytes() : std::min(buffer.bytes(), static_cast<std::size_t>(step) * step_bytes);
    };
    return {start_of(stretch.first), start_of(stretch.first + stretch.count) - start_of(stretch.first)};
}

ByteRange needed_bytes(const Buffer& buffer, std::int64_t steps, AxisRange stretch) {
    const ByteRange owned = owned_bytes(buffer, steps, stretch);
    const std::size_t halo = std::min(buffer.slicing.halo, buffer.count) * size_of(buffer.type);
    const std::size_t offset = owned.offset - std::min(owned.offset, halo);
    return {offset, std::min(buffer.bytes(), owned.offset + owned.bytes + halo) - offset};
}

} // namespace gputune
