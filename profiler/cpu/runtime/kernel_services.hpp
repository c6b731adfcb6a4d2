#pragma once

// Services that the worker gives a running kernel: printing, and aborting with an actionable message.

#include <cstddef>
#include <string>

namespace gputune::cpu {

/// CUDA's printf, whose arguments lie in `values`, each at its own alignment.
std::string format_like_printf(const char* format, const std::byte* values);

int kernel_print(const char* format, const std::byte* values);
[[noreturn]] void kernel_fail(const char* reason);
[[noreturn]] void kernel_assert(const char* condition, const char* file, unsigned line, const char* function);

/// From now on a fault in the calling thread is explained on standard error before it ends the process.
void explain_faults_of_this_thread();

} // namespace gputune::cpu
