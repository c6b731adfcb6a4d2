#pragma once

#include "profiler/cpu/compiler/thread_function.hpp"

namespace gputune::cpu {

/// How many threads make a gang: `wanted`, or for 0 what seems best, unless the kernel counts on warps or takes locks.
/// Also makes loops that wait for other threads yield to them. The control flow must be normalised.
unsigned plan_gangs(llvm::Function& thread, unsigned threads, unsigned wanted);

/// Replaces the thread function. The `thread` parameter becomes the gang's first.
llvm::Function* make_gang_function(llvm::Function& thread, unsigned threads, unsigned lanes, const Target& target);

struct Row {
    llvm::Function* function = nullptr;
    std::uint64_t frame_bytes = 0;
};

/// Replaces the gang function with a RowFunction.
Row make_row_function(llvm::Function& gang, unsigned threads, unsigned lanes);

} // namespace gputune::cpu
