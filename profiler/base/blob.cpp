#include "profiler/base/blob.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/parallel.hpp"
#include "profiler/base/process.hpp"

#include <sys/mman.h>

namespace gputune {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;
/// MADV_COLLAPSE, which headers from before Linux 6.1 lack.
constexpr int collapse_pages = 25;

/// Starts on the boundary of a huge page, as it must in order to use any.
std::shared_ptr<std::byte> map_aligned(int file, std::size_t size, int protection, int flags) {
    std::size_t room = size + huge_page;
    void* start = ::mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) {
        const std::shared_ptr<void> reserved(start, [room](void* address) { ::munmap(address, room); });
        std::align(huge_page, size, start, room);
        if (::mmap(start, size, protection, MAP_SHARED | MAP_FIXED | flags, file, 0) != MAP_FAILED) {
            return {reserved, static_cast<std::byte*>(start)};
        }
    }
    throw_errno(fmt::format("cannot map {} bytes of shared memory", size));
}

/// Making, mapping and freeing a gigabyte takes the system four times as long in small pages. Most systems give shared
/// memory huge ones only in exchange for a page that is there. Where this is refused, small pages serve.
void ask_for_huge_pages(int file, std::size_t size) {
    const std::shared_ptr<std::byte> data = map_aligned(file, size, PROT_READ | PROT_WRITE, 0);
    for_each_piece(size / huge_page, 4, [start = data.get()](std::size_t begin, std::size_t end) {
        for (std::size_t page = begin; page < end; ++page) {
            start[page * huge_page] = std::byte{0};
        }
        ::madvise(start + begin * huge_page, (end - begin) * huge_page, collapse_pages);
    });
}

} // namespace

struct Blob::State {
    Hash id;
    std::size_t size;
    Descriptor file;
    std::shared_ptr<std::byte> mapping;
};

Blob::Blob(Hash id, std::size_t size) : Blob(std::move(id), size, memory_file()) {
    if (::ftruncate(descriptor(), static_cast<off_t>(size)) != 0) {
        throw_errno(fmt::format("cannot reserve {} bytes of shared memory", size));
    }
    if (size >= huge_page) {
        ask_for_huge_pages(descriptor(), size);
    }
}

Blob::Blob(Hash id, std::size_t size, Descriptor file)
    : state_(std::make_shared<State>(State{std::move(id), size, std::move(file), nullptr})) {}

const Hash& Blob::id() const {
    static const Hash none;
    return state_ ? state_->id : none;
}

std::size_t Blob::size() const {
    return state_ ? state_->size : 0;
}

int Blob::descriptor() const {
    return state_->file.get();
}

std::span<std::byte> Blob::bytes() const {
    if (size() == 0) {
        return {};
    }
    if (!state_->mapping) {
        state_->mapping = map_aligned(descriptor(), size(), PROT_READ | PROT_WRITE, MAP_POPULATE);
    }
    return {state_->mapping.get(), size()};
}

std::shared_ptr<std::byte> Blob::map_read_only() const {
    return size() == 0 ? nullptr : map_aligned(descriptor(), size(), PROT_READ, MAP_POPULATE);
}

} // namespace gputune
