#pragma once

#include "profiler/verify/expected.hpp"

namespace gputune {

struct DeviceArray {
    const std::byte* data;
    Scalar type;
    std::size_t count; ///< The number of scalars.
    std::size_t lanes; ///< The scalars of one vector, which stay together.
};

/// The array on the host, in rising order. Up to `unwritten` scalars that hold `poison` are put last.
DeviceData sorted_copy(Comparer& device, const DeviceArray& array, std::uint8_t poison, std::size_t unwritten);

} // namespace gputune
