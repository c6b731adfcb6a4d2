#pragma once

#include "profiler/cuda/ptx_text.hpp"
#include "profiler/device/work_count.hpp"

#include <optional>
#include <string>

namespace gputune {

enum class PtxSpace : std::uint8_t { global, shared, generic };

/// An access whose cost depends on the addresses that the threads of a warp give it.
struct PtxAccess {
    PtxSpace space = PtxSpace::generic;
    std::string_view base; ///< A register or a variable.
    std::int64_t offset = 0;
    unsigned bytes = 0;
    bool reads = false;
    bool writes = false;
};

/// What one PTX instruction does, and roughly what machine code it becomes.
struct PtxCost {
    WorkCount each_thread;
    WorkCount each_warp;
    std::optional<PtxAccess> access;
};

PtxCost cost_of(const PtxStatement& instruction);

/// The PTX that a counting module starts with: its variables, and two functions that the active threads of a warp
/// call together. Each returns its answers to the first of those threads, and zero to the others.
///
///     gputune_global(address, writes)           sectors | lines << 16
///     gputune_shared(address, log2 of bytes, n) cycles | conflict cycles << 16 | instructions << 24
///
/// With n = 4, the access is to four words in a row, which take one instruction where they are aligned.
std::string counting_probes();

} // namespace gputune
