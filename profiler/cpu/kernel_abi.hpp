#pragma once

// The ABI between the CPU device's compiler and its runtime.

#include "profiler/device/work_count.hpp"

#include <array>
#include <cstddef>
#include <string>

namespace gputune::cpu {

class PendingSums;

/// One core's state for a launch.
struct LaunchState {
    std::array<std::uint32_t, 3> grid{};
    WorkCount counts;
    /// Null where additions must be made at once.
    PendingSums* pending = nullptr;
};

/// Runs blocks [first_x, end_x) of one row of the grid, one after another. `frame` holds what threads keep in memory.
using RowFunction = void (*)(const std::byte* arguments, LaunchState* state, std::byte* shared, std::byte* frame,
                             std::uint32_t first_x, std::uint32_t end_x, std::uint32_t y, std::uint32_t z);

/// What an object file exports for each kernel.
struct KernelRecord {
    RowFunction run;
    std::uint64_t frame_bytes;
    std::uint64_t dynamic_shared_offset;
    std::uint64_t threads;
    /// How many blocks a core takes at a time; 0 for shares that shrink as the grid runs out.
    std::uint64_t blocks_per_turn;
};

inline std::string kernel_record_name(std::size_t index) {
    return "gputune_kernel_" + std::to_string(index);
}

/// A pointer to one of the request's symbols.
inline std::string symbol_record_name(std::size_t index) {
    return "gputune_symbol_" + std::to_string(index);
}

/// Each argument starts at a multiple of this.
constexpr std::size_t argument_alignment = 16;

constexpr std::size_t round_up(std::size_t size, std::size_t step) {
    return (size + step - 1) / step * step;
}

/// Worker functions that kernels call.
constexpr const char* print_service = "__gputune_print";
constexpr const char* fail_service = "__gputune_fail";
constexpr const char* assert_service = "__gputune_assert";
/// PendingSums::add, for atomic additions whose results the kernel never reads.
constexpr const char* add_32_service = "__gputune_add_32";
constexpr const char* add_64_service = "__gputune_add_64";
constexpr const char* add_float_service = "__gputune_add_float";
constexpr const char* add_double_service = "__gputune_add_double";

/// The device's own tunables: how many threads run together as the lanes of vectors, and KernelRecord's
/// blocks_per_turn.
constexpr const char* lanes_setting = "cpu.lanes";

constexpr const char* blocks_setting = "cpu.blocks";

} // namespace gputune::cpu
