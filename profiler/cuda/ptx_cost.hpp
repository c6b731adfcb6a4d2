#pragma once

#include "profiler/cuda/ptx_text.hpp"
#include "profiler/device/work_count.hpp"

#include <optional>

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

} // namespace gputune
