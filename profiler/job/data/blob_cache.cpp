#include "profiler/job/data/blob_cache.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace gputune {
namespace {

/// The two sides of a check, and the tasks of a workload, are different jobs with mostly the same data.
std::shared_ptr<const Blob> share_or_make(const Hash& recipe, std::size_t bytes, const BlobCache::Fill& fill) {
    static std::mutex mutex;
    static std::map<Hash, std::weak_ptr<const Blob>> in_any_cache;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<const Blob> blob = in_any_cache[recipe].lock();
    if (!blob) {
        blob = std::make_shared<const Blob>(recipe, bytes);
        fill(blob->bytes());
        in_any_cache[recipe] = blob;
        std::erase_if(in_any_cache, [](const auto& entry) { return entry.second.expired(); });
    }
    return blob;
}

} // namespace

void BlobCache::begin_round(int draw) {
    ++round_;
    if (std::exchange(draw_, draw) != draw) {
        constexpr std::size_t large = std::size_t{1} << 20U;
        entries_.remove_if([](const Entry& entry) { return entry.blob->size() > large; });
    }
}

Blob BlobCache::get(const Hash& recipe, std::size_t bytes, const Fill& fill) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.blob->id() == recipe; });
    if (found != entries_.end()) {
        entries_.splice(entries_.begin(), entries_, found);
    } else {
        make_room();
        entries_.push_front({share_or_make(recipe, bytes, fill)});
    }
    entries_.front().round = round_;
    return *entries_.front().blob;
}

void BlobCache::make_room() {
    // Each blob holds a file descriptor.
    constexpr std::size_t spare_blobs = 64;
    std::size_t bytes = 0;
    std::size_t blobs = 0;
    // Keep the last two rounds: the current one may still need their blobs, and a job alternates with its reference.
    entries_.remove_if([&](const Entry& entry) {
        return entry.round + 2 < round_ && ((bytes += entry.blob->size()) > spare_bytes_ || ++blobs > spare_blobs);
    });
}

} // namespace gputune
