#pragma once

#include "profiler/verify/expected.hpp"

#include <map>

namespace gputune {

/// A buffer on the device.
struct Allocation {
    Memory memory;
    Hash holds; ///< The id of the blob that it is known to equal, if any.
    /// Where it holds expected values: by the type, fill and kind of check of the output that they are for.
    std::map<std::string, Summary> summaries;
    bool is_the_hosts = false; ///< Dropping it frees no memory while the parent has the blob.
};

/// A module's variable, with what it should hold before each launch.
struct SymbolData {
    std::byte* address;
    std::shared_ptr<Allocation> contents;
};

/// What a worker keeps on its device from one request to the next, so that a trial seldom allocates, uploads or loads.
/// Whatever nobody holds is dropped, the longest unused first, when there is too much of it.
class Workspace {
public:
    explicit Workspace(Device& device) : device_(device) {}

    [[nodiscard]] Device& device() const { return device_; }
    /// Host data where the device can read it, which on the CPU takes no copy. No kernel is given it.
    std::shared_ptr<Allocation> upload(const Blob& blob);
    /// Memory that is the same for the same key and size, for as long as it is kept. `holds` is empty if it is new.
    std::shared_ptr<Allocation> allocate(const std::string& key, std::size_t bytes, const std::string& name);
    std::shared_ptr<Module> load(const Binary& binary);
    /// Each of the binary's symbols as it was when loaded. They are good for as long as the module is held.
    std::vector<SymbolData> symbols_as_loaded(const Binary& binary) { return find_or_load(binary).symbols; }
    /// Of the memory that nobody holds, and that would be given up for more.
    [[nodiscard]] std::size_t idle_bytes() const;
    void drop_idle_memory() { shrink_idle_memory_to(0); }
    /// After a kernel that may have written anywhere.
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
