#include "profiler/cpu/runtime/pending_sums.hpp"

#include <atomic>
#include <bit>
#include <cstring>

namespace gputune::cpu {
namespace {

constexpr unsigned type_shift = 61;

template <class T>
constexpr std::uintptr_t type_code = 4 + 2 * std::is_floating_point_v<T> + (sizeof(T) == 8);

template <class T>
T read_as(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <class T>
void add_now(T* address, T amount) {
    std::atomic_ref(*address).fetch_add(amount, std::memory_order_relaxed);
}

template <class T>
void apply_as(std::uintptr_t key, const std::byte* sum) {
    if (key >> type_shift == type_code<T>) {
        add_now(reinterpret_cast<T*>(key ^ type_code<T> << type_shift), read_as<T>(sum));
    }
}

} // namespace

template <class T>
void PendingSums::add(LaunchState* state, T* const* addresses, const T* amounts, std::uint64_t lanes) {
    PendingSums* const pending = state->pending;
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        T amount = amounts[lane];
        if (pending == nullptr) [[unlikely]] {
            add_now(addresses[lane], amount);
            continue;
        }
        const auto place = reinterpret_cast<std::uintptr_t>(addresses[lane]);
        const std::uintptr_t key = place | type_code<T> << type_shift;
        // The high bits are mixed in, so that small buffers at the same offset in their pages do not collide.
        Entry& entry = pending->entries_[(place / sizeof(T) + (place >> 16U)) % pending->entries_.size()];
        if (entry.key == key) [[likely]] {
            amount += read_as<T>(entry.sum.data());
        } else {
            pending->claim(entry, key);
        }
        std::memcpy(entry.sum.data(), &amount, sizeof amount);
    }
}

template void PendingSums::add(LaunchState*, std::uint32_t* const*, const std::uint32_t*, std::uint64_t);
template void PendingSums::add(LaunchState*, std::uint64_t* const*, const std::uint64_t*, std::uint64_t);
template void PendingSums::add(LaunchState*, float* const*, const float*, std::uint64_t);
template void PendingSums::add(LaunchState*, double* const*, const double*, std::uint64_t);

void PendingSums::claim(Entry& entry, std::uintptr_t key) {
    if (entry.key != 0) {
        apply(entry);
    } else {
        used_.push_back(&entry);
    }
    entry.key = key;
}

void PendingSums::apply(const Entry& entry) {
    apply_as<std::uint32_t>(entry.key, entry.sum.data());
    apply_as<std::uint64_t>(entry.key, entry.sum.data());
    apply_as<float>(entry.key, entry.sum.data());
    apply_as<double>(entry.key, entry.sum.data());
}

void PendingSums::flush() {
    for (Entry* entry : used_) {
        apply(*entry);
        entry->key = 0;
    }
    used_.clear();
}

} // namespace gputune::cpu
