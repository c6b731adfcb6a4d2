#pragma once

// What the injected library writes and `gputune` reads: one file a process, made of records that are only ever
// appended. A process may die at any point, so a reader takes the records that are whole. The files last for one run.

#include "profiler/device/device_info.hpp"

#include <cstdint>

namespace gputune::trace {

/// The folder for the files. The library does nothing without it.
constexpr const char* folder_variable = "GPUTUNE_TRACE_FOLDER";
/// If set, a pattern for the kernels whose counters are to be read.
constexpr const char* counters_variable = "GPUTUNE_TRACE_COUNTERS";

/// What follows a Header: a struct, text, or a struct and then text.
enum class Tag : std::uint32_t {
    process,   ///< "name (pid)"
    device,    ///< Device, and its name.
    operation, ///< Operation, and a kernel's mangled name. Operations are numbered in the order written.
    events,    ///< Events in the order of their starts. Those of two records may interleave.
    replay,    ///< Replay, and a line of "name value" for each metric.
    note,      ///< Something that the user should know.
    refusal,   ///< Why this process could not be traced.
    finished,  ///< No payload. Marks the trace as complete.
};

struct Header {
    Tag tag = Tag::process;
    std::uint32_t size = 0;
};

struct Device {
    std::array<char, 16> uuid{}; ///< Processes may know one device by different numbers.
    std::uint64_t bytes_per_second = 0;
    std::uint32_t number = 0;
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
    std::uint32_t sms = 0;
    std::uint32_t warps_per_sm = 0;
    std::uint32_t registers_per_sm = 0;
    std::uint32_t shared_per_sm = 0;
    std::uint32_t cache_bytes = 0;
    std::uint64_t clock_khz = 0;
};

enum class Activity : std::uint16_t { kernel, to_device, to_host, on_device, between_devices, on_host, fill };

/// The fields that many events share, such as a kernel's block size and registers.
struct Operation {
    Activity activity = Activity::kernel;
    std::uint16_t pageable = 0;
    std::uint32_t device = 0;
    std::array<std::uint32_t, 3> block{};
    std::uint32_t registers = 0;
    std::uint32_t static_shared = 0;
    std::uint32_t dynamic_shared = 0;
    std::uint32_t local_bytes = 0;
};

struct Event {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::uint64_t amount = 0; ///< A copy's bytes, or a kernel's packed grid.
    std::uint32_t operation = 0;
    std::uint32_t stream = 0;
};

/// A launch that ran under the counters, and so has no Event.
struct Replay {
    std::uint64_t grid = 0;
    std::uint64_t operation = 0;
};

/// CUDA keeps y and z under 65,536.
constexpr std::uint64_t pack_grid(std::uint64_t x, std::uint64_t y, std::uint64_t z) {
    return x | y << 32U | z << 48U;
}

constexpr Extent unpack_grid(std::uint64_t grid) {
    return {static_cast<std::int64_t>(grid & 0x7fffffffU), static_cast<std::int64_t>(grid >> 32U & 0xffffU),
            static_cast<std::int64_t>(grid >> 48U)};
}

} // namespace gputune::trace
