#pragma once

#include "profiler/base/descriptor.hpp"

#include <cstddef>
#include <memory>

namespace gputune {

struct MemoryFile;

/// A range of a file in memory, which another process can map. Each range normally has a file of its own, so that its
/// memory is freed with it. Once descriptors run short, new ranges share large files, which are freed as a whole.
class SharedMemory {
public:
    /// Allocates zeroed memory.
    explicit SharedMemory(std::size_t size);
    /// Wraps memory from another process. A file that is already open here does not take a second descriptor.
    SharedMemory(Descriptor file, std::size_t offset, std::size_t size);

    /// Whether a new allocation of this size would go into a pool file.
    static bool would_share_file(std::size_t size);

    [[nodiscard]] int descriptor() const;
    [[nodiscard]] std::size_t offset() const { return offset_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    /// The mapping may outlive this object. The size must not be zero.
    [[nodiscard]] std::shared_ptr<std::byte> map(bool writable) const;

private:
    std::shared_ptr<MemoryFile> file_;
    std::size_t offset_ = 0;
    std::size_t size_;
};

} // namespace gputune
