#pragma once

#include <cstdint>

namespace gputune {

/// What an Instrumentation::counting build did. A fused multiply-add is two operations; bytes are global memory's.
struct WorkCount {
    std::uint64_t half_flops = 0;
    std::uint64_t float_flops = 0;
    std::uint64_t double_flops = 0;
    std::uint64_t bytes_read = 0;
    std::uint64_t bytes_written = 0;
};

} // namespace gputune
