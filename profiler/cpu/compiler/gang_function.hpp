#pragma once

#include "profiler/cpu/compiler/thread_function.hpp"

namespace gputune::cpu {

/// The gang size: `wanted`, or a heuristic choice for 0, unless the kernel relies on warps or takes locks. Also makes
/// loops that wait for other threads yield to them. The control flow must be normalised.
unsigned plan_gangs(llvm::Function& thread, unsigned threads, unsigned wanted);

/// Replaces the thread function. The `thread` parameter becomes the index of the gang's first thread.
llvm::Function* make_gang_function(llvm::Function& thread, unsigned threads, unsigned lanes, const Target& target);

struct Row {
    llvm::Function* function = nullptr;
    std::uint64_t frame_bytes = 0;
};

/// Replaces the gang function with a RowFunction.
Row make_row_function(llvm::Function& gang, unsigned threads, unsigned lanes);

} // namespace gputune::cpu
