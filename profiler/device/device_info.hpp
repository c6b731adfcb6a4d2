#pragma once

#include "profiler/base/config.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace gputune {

/// x, y and z of a grid or block. Wider than CUDA's, so that a size past the limit can be reported.
using Extent = std::array<std::int64_t, 3>;

constexpr std::int64_t volume(const Extent& extent) {
    return extent[0] * extent[1] * extent[2];
}

enum class DeviceKind : std::uint8_t { cuda, cpu, replay };

/// A stored time is reused only where `name`, `architecture`, `driver`, `compiler` and `timer` all match.
struct DeviceInfo {
    DeviceKind kind = DeviceKind::cpu;
    std::string spec;         ///< As --device spells it: "cuda:0".
    std::string name;         ///< "NVIDIA H100 80GB HBM3". A CPU's includes how many cores are used.
    std::string architecture; ///< What code is compiled for: "sm_90", "znver4".
    std::string driver;
    std::string compiler; ///< The compiler's name and version.
    std::string timer;    ///< "cupti", "events", "steady clock" or "recording".

    int sms = 1; ///< Cores, on the CPU.
    int warp_size = 32;
    int max_threads_per_block = 1024;
    int max_threads_per_sm = 2048;
    int registers_per_sm = 65536;
    Extent max_block{1024, 1024, 64};
    Extent max_grid{2147483647, 65535, 65535};
    std::int64_t max_shared = 49152; ///< Static plus dynamic, for one block that opts in.
    std::int64_t shared_per_sm = 49152;
    std::int64_t reserved_shared = 0; ///< Shared memory that the system reserves per block.
    std::int64_t cache_bytes = 0;     ///< The last level.
    std::int64_t memory_bytes = 0;
    int copy_engines = 0;
    double clock_hz = 0;
    double rated_bytes_per_second = 0; ///< From the memory's clock and bus; 0 if unknown.

    /// The device's own tunables, searched beside the job's. The first value of each is its default.
    std::vector<Parameter> parameters;
    /// One sentence for each feature that does not work here, with its fix.
    std::vector<std::string> notes;
};

} // namespace gputune
