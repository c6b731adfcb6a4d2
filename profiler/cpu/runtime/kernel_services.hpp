#pragma once

// Services that the worker gives a running kernel: printing, and aborting with an actionable message.

#include "profiler/cpu/kernel_abi.hpp"
#include <cstddef>
#include <string>
#include <vector>

namespace gputune::cpu {

/// Accumulates one core's atomic additions per address, so that cores do not contend for a counter's cache line on
/// every addition. It is a direct-mapped cache: an evicted address has its sum applied.
class alignas(128) PendingSums {
public:
    /// Adds `amounts[lane]` to `*addresses[lane]` for each bit set in `lanes`: now or by the next flush.
    /// T is std::uint32_t, std::uint64_t, float or double.
    template <class T>
    static void add(LaunchState* state, T* const* addresses, const T* amounts, std::uint64_t lanes);

    void flush();

private:
    struct Entry {
        /// The address, with the type in the top bits; zero while the entry is free.
        std::uintptr_t key = 0;
        std::array<std::byte, 8> sum{};
    };

    void claim(Entry& entry, std::uintptr_t key);
    static void apply(const Entry& entry);

    std::array<Entry, 4096> entries_;
    std::vector<Entry*> used_;
};

/// CUDA's printf, whose arguments lie in `values`, each at its own alignment.
std::string format_like_printf(const char* format, const std::byte* values);

int kernel_print(const char* format, const std::byte* values);
[[noreturn]] void kernel_fail(const char* reason);
[[noreturn]] void kernel_assert(const char* condition, const char* file, unsigned line, const char* function);

/// From now on a fault in the calling thread is explained on standard error before it ends the process.
void explain_faults_of_this_thread();

} // namespace gputune::cpu
