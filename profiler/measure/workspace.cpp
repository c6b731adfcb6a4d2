#include "profiler/measure/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {

std::shared_ptr<Allocation> Workspace::upload(const Blob& blob) {
    if (device_.info().kind == DeviceKind::cpu) {
        return find_or_make("shared " + blob.id(), [&] {
            return Allocation{.memory = {blob.map_read_only(), blob.size()}, .holds = blob.id(), .is_the_hosts = true};
        });
    }
    std::shared_ptr<Allocation> copy = allocate("upload " + blob.id(), blob.size(), "gputune's copy of an input");
    if (copy->holds.empty()) {
        device_.copy(copy->memory.data.get(), blob.bytes().data(), blob.size(), 0);
        copy->holds = blob.id();
    }
    return copy;
}

std::shared_ptr<Allocation> Workspace::allocate(const std::string& key, std::size_t bytes, const std::string& name) {
    return find_or_make(fmt::format("{} {}", bytes, key), [&] {
        try {
            return Allocation{device_.allocate(bytes, name)};
        } catch (const KernelFailure&) {
            drop_idle_memory();
            return Allocation{device_.allocate(bytes, name)};
        }
    });
}

std::shared_ptr<Allocation> Workspace::find_or_make(const std::string& key, const std::function<Allocation()>& make) {
    if (!allocations_.contains(key)) {
        constexpr std::size_t share_left_idle = 4;
        // A sweep visits every allocation, so where a workload holds thousands, it is made less often.
        if (++made_ % (allocations_.size() / 64 + 1) == 0) {
            shrink_idle_memory_to(static_cast<std::size_t>(device_.info().memory_bytes) / share_left_idle);
        }
        auto made = std::make_shared<Allocation>(make());
        allocations_[key].value = std::move(made);
    }
    Kept<Allocation>& kept = allocations_[key];
    kept.last_used = ++clock_;
    return kept.value;
}

std::shared_ptr<Module> Workspace::load(const Binary& binary) {
    return find_or_load(binary).value;
}

Workspace::Loaded& Workspace::find_or_load(const Binary& binary) {
    // Configurations with the same code may still name different kernels of it.
    Hasher hasher;
    hasher.add(binary.hash);
    for (const CompiledKernel& kernel : binary.kernels) {
        hasher.add(kernel.lowered_name);
    }
    for (const CompiledSymbol& symbol : binary.symbols) {
        hasher.add(symbol.lowered_name);
    }
    const Hash key = hasher.finish();
    if (!modules_.contains(key)) {
        constexpr std::size_t most_modules = 64;
        if (modules_.size() >= most_modules) {
            modules_.erase(
                std::ranges::min_element(modules_, {}, [](const auto& entry) { return entry.second.last_used; }));
        }
        Loaded loaded{{device_.load(binary)}};
        for (std::size_t index = 0; index < binary.symbols.size(); ++index) {
            const Memory copy = device_.allocate(binary.symbols[index].size, "gputune's copy of a variable");
            device_.copy(copy.data.get(), loaded.value->symbol(index), copy.size, 0);
            loaded.symbols.push_back(
                {loaded.value->symbol(index),
                 std::make_shared<Allocation>(Allocation{copy, key + binary.symbols[index].lowered_name})});
        }
        modules_.emplace(key, std::move(loaded));
    }
    Loaded& kept = modules_[key];
    kept.last_used = ++clock_;
    return kept;
}

std::size_t Workspace::idle_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [key, kept] : allocations_) {
        bytes += kept.value.use_count() == 1 && !kept.value->is_the_hosts ? kept.value->memory.size : 0;
    }
    return bytes;
}

void Workspace::forget_all() {
    allocations_.clear();
    modules_.clear();
}

void Workspace::shrink_idle_memory_to(std::size_t bytes) {
    std::map<std::uint64_t, std::string, std::greater<>> idle;
    for (const auto& [key, kept] : allocations_) {
        if (kept.value.use_count() == 1) {
            idle.emplace(kept.last_used, key);
        }
    }
    // Each entry uses memory mappings, and a process has a limited number of those.
    constexpr std::size_t most_idle = 1024;
    std::size_t total = 0;
    std::size_t count = 0;
    for (const auto& [last_used, key] : idle) {
        total += allocations_[key].value->memory.size;
        if (total > bytes || ++count > most_idle) {
            allocations_.erase(key);
        }
    }
}

} // namespace gputune
