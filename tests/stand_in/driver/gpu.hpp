#pragma once

// The stand-in GPU gives a block the limits that an H100 does, but it is small, and about as slow as one core.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace gputune::stand_in::gpu {

constexpr int architecture = 90;
constexpr int sms = 2;
constexpr int warp_size = 32;
constexpr int threads_per_block = 1024;
constexpr int threads_per_sm = 2048;
constexpr int blocks_per_sm = 32;
constexpr std::array<int, 3> max_block = {1024, 1024, 64};
constexpr std::array<int, 3> max_grid = {2147483647, 65535, 65535};
constexpr int shared_without_opting_in = 49152;
constexpr int shared_per_block = 232448;
constexpr int reserved_shared = 1024;
constexpr int shared_per_sm = shared_per_block + reserved_shared;
constexpr std::size_t memory_bytes = std::size_t{256} << 20U;

// Its clock is simulated, so no time depends on the machine that the tests run on.
constexpr std::uint64_t bytes_per_ns = 4;
constexpr std::uint64_t flops_per_ns = 16;
/// Every kernel takes this long on top of its work. It is long so that a few samples fill a trial's budget.
constexpr std::uint64_t least_kernel_ns = 2'000'000;
/// Events count this delay before a kernel starts, and CUPTI does not.
constexpr std::uint64_t launch_latency_ns = 1'000'000;
constexpr std::uint64_t least_copy_ns = 10'000;

/// Whether STAND_IN_GPU says that this is what is wrong with the machine.
inline bool is(std::string_view state) {
    const char* chosen = std::getenv("STAND_IN_GPU");
    return chosen != nullptr && state == chosen;
}

} // namespace gputune::stand_in::gpu
