#pragma once

#include "profiler/verify/expected.hpp"

#include "profiler/base/blob.hpp"
#include "profiler/device/device.hpp"
#include <map>

namespace gputune {

struct Pinned {
    Blob blob;
    std::shared_ptr<void> pin; ///< Released before the blob is unmapped.

    [[nodiscard]] std::byte* data() const { return blob.bytes().data(); }
};

/// Pinning is slow, and each request maps its blobs anew, so the first mapping of each is the one that is used.
class Pins {
public:
    explicit Pins(Device& device) : device_(device) {}

    /// It stays pinned for as long as anybody keeps the result.
    std::shared_ptr<Pinned> pin(const Blob& blob) {
        std::shared_ptr<Pinned> pinned = by_id_[blob.id()].lock();
        if (!pinned) {
            pinned = std::make_shared<Pinned>(Pinned{blob, blob.size() > 0 ? device_.pin(blob.bytes()) : nullptr});
            by_id_[blob.id()] = pinned;
        }
        return pinned;
    }

private:
    Device& device_;
    std::map<Hash, std::weak_ptr<Pinned>> by_id_;
};

/// A buffer on the device.
struct Allocation {
    Memory memory;
    Hash holds; ///< The id of the blob that it is known to equal, if any.
    /// Summaries of the expected values held here, keyed by the output's type, fill and kind of check.
    std::map<std::string, Summary> summaries;
    bool is_the_hosts = false; ///< Dropping it frees no memory while the parent has the blob.
};

/// A module's variable, with what it should hold before each launch.
struct SymbolData {
    std::byte* address;
    std::shared_ptr<Allocation> contents;
};

/// Caches device memory and modules between requests, so that a trial seldom allocates, uploads or loads. Unreferenced
/// entries are evicted in LRU order when there are too many.
class Workspace {
public:
    explicit Workspace(Device& device) : device_(device) {}

    [[nodiscard]] Device& device() const { return device_; }
    /// Makes host data readable by the device, without a copy on the CPU. It is never passed to a user's kernel.
    std::shared_ptr<Allocation> upload(const Blob& blob);
    /// Returns the same memory for the same key and size while it is cached. `holds` is empty for new memory.
    std::shared_ptr<Allocation> allocate(const std::string& key, std::size_t bytes, const std::string& name);
    std::shared_ptr<Module> load(const Binary& binary);
    /// The initial contents of the binary's symbols, valid while the module is held.
    std::vector<SymbolData> symbols_as_loaded(const Binary& binary) { return find_or_load(binary).symbols; }
    /// The size of the unreferenced memory, which can be evicted.
    [[nodiscard]] std::size_t idle_bytes() const;
    void drop_idle_memory() { shrink_idle_memory_to(0); }
    /// Drops everything, after a kernel that may have written anywhere.
    void forget_all();

private:
    template <class T>
    struct Kept {
        std::shared_ptr<T> value;
        std::uint64_t last_used = 0;
    };

    struct Loaded : Kept<Module> {
        std::vector<SymbolData> symbols;
    };

    std::shared_ptr<Allocation> find_or_make(const std::string& key, const std::function<Allocation()>& make);
    Loaded& find_or_load(const Binary& binary);
    void shrink_idle_memory_to(std::size_t bytes);

    Device& device_;
    std::map<std::string, Kept<Allocation>> allocations_;
    std::map<Hash, Loaded> modules_;
    std::uint64_t clock_ = 0;
    std::size_t made_ = 0;
};

} // namespace gputune
