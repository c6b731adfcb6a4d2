#pragma once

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

} // namespace gputune
