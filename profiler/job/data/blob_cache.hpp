#pragma once

#include "profiler/base/blob.hpp"

#include <functional>
#include <list>
#include <utility>

namespace gputune {

/// An LRU cache of data, keyed by the hash of its recipe. Eviction matters when sizes depend on a parameter.
class BlobCache {
public:
    using Fill = std::function<void(std::span<std::byte>)>;

    /// Keeps at most `spare_bytes`, beyond what the latest rounds have asked for.
    explicit BlobCache(std::size_t spare_bytes) : spare_bytes_(spare_bytes) {}

    /// A round builds one Variant. Large data is evicted when the random draw changes, so two draws are never held.
    void begin_round(int draw = 0);
    /// `fill` is given zeroed memory, if no cache has such a blob yet.
    Blob get(const Hash& recipe, std::size_t bytes, const Fill& fill);

private:
    struct Entry {
        std::shared_ptr<const Blob> blob;
        std::size_t round = 0;
    };

    void make_room();

    std::size_t spare_bytes_;
    std::size_t round_ = 0;
    int draw_ = 0;
    std::list<Entry> entries_; ///< The most recently used first.
};

} // namespace gputune
