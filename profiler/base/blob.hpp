#pragma once

#include "profiler/base/descriptor.hpp"
#include "profiler/base/hash.hpp"

#include <cstddef>
#include <memory>
#include <span>

namespace gputune {

/// Host data in shared memory. Copying a Blob, or sending it to a worker, shares the data instead of copying it.
class Blob {
public:
    Blob() = default;
    /// Allocates zeroed memory. Equal ids must mean equal contents, so hash the contents or their recipe.
    Blob(Hash id, std::size_t size);
    /// Wraps memory that another process allocated.
    Blob(Hash id, std::size_t size, Descriptor file, std::size_t offset);

    explicit operator bool() const { return state_ != nullptr; }
    [[nodiscard]] const Hash& id() const;
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] int descriptor() const;
    /// The byte offset of the data in the backing file.
    [[nodiscard]] std::size_t offset() const;
    /// Maps the memory on the first call, which is not thread-safe.
    [[nodiscard]] std::span<std::byte> bytes() const;
    /// A read-only mapping, so that a kernel's stray write cannot corrupt the data.
    [[nodiscard]] std::shared_ptr<std::byte> map_read_only() const;
    /// Call once the sending process is done. Returns this blob, or a pooled copy if descriptors are running short.
    [[nodiscard]] Blob pooled_if_needed() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace gputune
