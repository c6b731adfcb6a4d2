#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace gputune {

/// The sizes of the last-level caches that a counting build simulates.
constexpr std::array<std::uint64_t, 3> simulated_cache_bytes = {5U << 20U, 40U << 20U, 110U << 20U};

/// What an Instrumentation::counting build did: nothing but 64-bit words, which the device adds to.
///
/// An addition, subtraction, multiplication, division, root or other function is one operation, and a fused
/// multiply-add two. Signs, comparisons, minima and conversions are none. Bytes are those that threads ask of global
/// memory, and an atomic both reads and writes.
struct WorkCount {
    std::uint64_t half_flops = 0;
    std::uint64_t float_flops = 0;
    std::uint64_t double_flops = 0;
    std::uint64_t bytes_read = 0;
    std::uint64_t bytes_written = 0;

    // The rest stay zero on the CPU device.
    std::uint64_t tensor_flops = 0;
    /// Instructions, counted per thread.
    std::uint64_t thread_instructions = 0;
    /// Instructions, counted per warp; then those among them that need a unit slower than the issue rate.
    std::uint64_t warp_instructions = 0;
    std::uint64_t float_instructions = 0;
    std::uint64_t double_instructions = 0;
    std::uint64_t special_instructions = 0;
    std::uint64_t memory_instructions = 0;
    /// The 32-byte sectors and 128-byte lines of global memory that each request of a warp touches.
    std::uint64_t sectors = 0;
    std::uint64_t lines = 0;
    /// Accesses whose bytes cannot be seen: textures, bulk copies and loads of whole matrices.
    std::uint64_t opaque_accesses = 0;
    /// The cycles that shared memory takes, and how many of them are due to bank conflicts.
    std::uint64_t shared_cycles = 0;
    std::uint64_t conflict_cycles = 0;
    /// The bytes that miss a simulated L1 cache, and each of `simulated_cache_bytes`. Estimated from sampled sectors.
    std::uint64_t l2_bytes = 0;
    std::array<std::uint64_t, simulated_cache_bytes.size()> missed_bytes{};
};

/// The hardware counters of one launch.
struct CounterReading {
    std::map<std::string, double> values; ///< Keyed by NVIDIA's metric names; see metrics.hpp.
    std::string missing;                  ///< If there are no values: why, and how to get them.
};

} // namespace gputune
