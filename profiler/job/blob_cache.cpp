#include "profiler/job/blob_cache.hpp"

#include <algorithm>

namespace gputune {

Blob BlobCache::get(const Hash& recipe, std::size_t bytes, const std::function<void(std::span<std::byte>)>& fill) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.blob.id() == recipe; });
    if (found != entries_.end()) {
        entries_.splice(entries_.begin(), entries_, found);
    } else {
        make_room();
        const Blob blob(recipe, bytes);
        fill(blob.bytes());
        entries_.push_front({blob});
    }
    entries_.front().round = round_;
    return entries_.front().blob;
}

void BlobCache::make_room() {
    // Each blob holds a file descriptor.
    constexpr std::size_t spare_blobs = 64;
    std::size_t bytes = 0;
    std::size_t blobs = 0;
    // The last two rounds are spared: this one may yet ask for their blobs, and a job alternates with its reference.
    entries_.remove_if([&](const Entry& entry) {
        return entry.round + 2 < round_ && ((bytes += entry.blob.size()) > spare_bytes_ || ++blobs > spare_blobs);
    });
}

} // namespace gputune
