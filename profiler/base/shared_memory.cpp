#include "profiler/base/shared_memory.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/process.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

namespace gputune {

struct MemoryFile {
    Descriptor descriptor;
    std::size_t size = 0;
    /// A pool's read-only and writable mappings. Pools are mapped whole: a process may have only about 65,000 mappings.
    std::array<std::shared_ptr<std::byte>, 2> mappings;
};

namespace {

/// The size of a pool file, which many ranges share. Only the pages in use take memory.
constexpr std::size_t pool_bytes = std::size_t{1} << 30U;
constexpr std::size_t huge_page = std::size_t{2} << 20U;
/// MADV_POPULATE_READ and MADV_COLLAPSE, which headers from before Linux 6.1 may lack.
constexpr int populate_pages = 22;
constexpr int collapse_pages = 25;

/// The mapping starts on a huge-page boundary, which huge pages require.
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

/// Allocating, mapping and freeing a gigabyte takes four times as long with small pages. Most systems collapse shared
/// memory into a huge page only if part of it is resident. If the request fails, small pages are used.
void ask_for_huge_pages(int file, std::size_t size) {
    const std::shared_ptr<std::byte> data = map_aligned(file, size, PROT_READ | PROT_WRITE, 0);
    for_each_piece(size / huge_page, 4, [start = data.get()](std::size_t begin, std::size_t end) {
        for (std::size_t page = begin; page < end; ++page) {
            start[page * huge_page] = std::byte{0};
        }
        ::madvise(start + begin * huge_page, (end - begin) * huge_page, collapse_pages);
    });
}

/// The files that this process has open.
struct MemoryFiles {
    std::recursive_mutex mutex;
    std::map<ino_t, std::weak_ptr<MemoryFile>> by_inode;
    std::weak_ptr<MemoryFile> pool;
    std::size_t pool_used = 0;
};

MemoryFiles& memory_files() {
    static MemoryFiles files;
    return files;
}

std::shared_ptr<MemoryFile> adopt_memory_file(Descriptor descriptor) {
    struct stat status{};
    if (::fstat(descriptor.get(), &status) != 0) {
        throw_errno("cannot use shared memory");
    }
    const std::scoped_lock lock(memory_files().mutex);
    std::weak_ptr<MemoryFile>& known = memory_files().by_inode[status.st_ino];
    std::shared_ptr<MemoryFile> file = known.lock();
    if (!file) {
        const auto close = [inode = status.st_ino](const MemoryFile* closing) {
            delete closing;
            const std::scoped_lock erasing(memory_files().mutex);
            // Another thread may have received the same file again meanwhile.
            if (memory_files().by_inode[inode].expired()) {
                memory_files().by_inode.erase(inode);
            }
        };
        file.reset(new MemoryFile{std::move(descriptor), static_cast<std::size_t>(status.st_size)}, close);
        known = file;
    }
    return file;
}

std::shared_ptr<MemoryFile> new_memory_file(std::size_t size) {
    Descriptor descriptor = memory_file();
    if (::ftruncate(descriptor.get(), static_cast<off_t>(size)) != 0) {
        throw_errno(fmt::format("cannot reserve {} bytes of shared memory", size));
    }
    return adopt_memory_file(std::move(descriptor));
}

} // namespace

SharedMemory::SharedMemory(std::size_t size) : size_(size) {
    if (!would_share_file(size)) {
        file_ = new_memory_file(size);
        if (size >= huge_page) {
            ask_for_huge_pages(descriptor(), size);
        }
        return;
    }
    MemoryFiles& files = memory_files();
    const std::scoped_lock lock(files.mutex);
    file_ = files.pool.lock();
    if (!file_ || files.pool_used + size > pool_bytes) {
        files.pool = file_ = new_memory_file(pool_bytes);
        files.pool_used = 0;
    }
    // Ranges share no page, because a GPU's driver pins whole pages and refuses to pin one twice.
    const auto page = static_cast<std::size_t>(::getpagesize());
    offset_ = std::exchange(files.pool_used, files.pool_used + (size + page - 1) / page * page);
}

SharedMemory::SharedMemory(Descriptor file, std::size_t offset, std::size_t size)
    : file_(adopt_memory_file(std::move(file))), offset_(offset), size_(size) {}

bool SharedMemory::would_share_file(std::size_t size) {
    // Workers hold the parent's files as well as their own, and each file costs several mappings.
    constexpr rlim_t most_own_files = 2048;
    rlimit descriptors{};
    ::getrlimit(RLIMIT_NOFILE, &descriptors);
    const std::scoped_lock lock(memory_files().mutex);
    return size <= pool_bytes / 4 &&
           memory_files().by_inode.size() >= std::min(descriptors.rlim_cur / 4, most_own_files);
}

int SharedMemory::descriptor() const {
    return file_->descriptor.get();
}

std::shared_ptr<std::byte> SharedMemory::map(bool writable) const {
    const int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
    if (size_ == file_->size) {
        return map_aligned(descriptor(), size_, protection, MAP_POPULATE);
    }
    const std::scoped_lock lock(memory_files().mutex);
    std::shared_ptr<std::byte>& whole = file_->mappings[writable ? 1 : 0];
    if (!whole) {
        whole = map_aligned(descriptor(), file_->size, protection, 0);
    }
    // This keeps page faults out of the first timed copy. Where it is refused, that copy is merely slower.
    ::madvise(whole.get() + offset_, size_, populate_pages);
    return {whole, whole.get() + offset_};
}

} // namespace gputune
