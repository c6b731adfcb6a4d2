#pragma once

#include "profiler/cpu/kernel_abi.hpp"

#include <atomic>
#include <cstring>
#include <vector>

namespace gputune::cpu {

/// One core's atomic additions, added up address by address, so that cores do not fight over a counter's cache line
/// at every one. It is a direct-mapped cache: an address that loses its place has its sum applied.
class alignas(128) PendingSums {
public:
    template <class T>
    void add(T* address, T amount) {
        const auto place = reinterpret_cast<std::uintptr_t>(address);
        // The page number is mixed in, so that small buffers at the same offset in their pages do not collide.
        Entry& entry = entries_[(place / sizeof(T) + (place >> 12U) * 1031) % entries_.size()];
        if (entry.address == address) [[likely]] {
            amount += entry.sum<T>();
        } else {
            claim(entry, address, apply<T>);
        }
        std::memcpy(entry.bytes.data(), &amount, sizeof amount);
    }

    void flush() {
        for (Entry* entry : used_) {
            entry->apply(*entry);
            entry->address = nullptr;
        }
        used_.clear();
    }

private:
    struct Entry {
        void* address = nullptr;
        std::array<std::byte, 8> bytes{};
        void (*apply)(const Entry&) = nullptr;

        template <class T>
        [[nodiscard]] T sum() const {
            T value;
            std::memcpy(&value, bytes.data(), sizeof value);
            return value;
        }
    };

    template <class T>
    static void apply(const Entry& entry) {
        std::atomic_ref(*static_cast<T*>(entry.address)).fetch_add(entry.sum<T>(), std::memory_order_relaxed);
    }

    [[gnu::noinline]] void claim(Entry& entry, void* address, void (*applier)(const Entry&)) {
        if (entry.address != nullptr) {
            entry.apply(entry);
        } else {
            used_.push_back(&entry);
        }
        entry.address = address;
        entry.apply = applier;
    }

    std::array<Entry, 4096> entries_;
    std::vector<Entry*> used_;
};

template <class T>
void add_later(LaunchState* state, T* address, T amount) {
    if (state->pending != nullptr && address != nullptr) [[likely]] {
        state->pending->add(address, amount);
    } else {
        std::atomic_ref(*address).fetch_add(amount, std::memory_order_relaxed);
    }
}

} // namespace gputune::cpu
