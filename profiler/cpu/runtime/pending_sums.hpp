#pragma once

#include "profiler/cpu/kernel_abi.hpp"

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

} // namespace gputune::cpu
