#pragma once

#include "profiler/base/descriptor.hpp"
#include "profiler/base/hash.hpp"

#include <cstddef>
#include <memory>
#include <span>

namespace gputune {

/// Host data in shared memory. Copies share it, and so does a worker that is sent one, at no cost for its size.
class Blob {
public:
    Blob() = default;
    /// New zeroed memory, for its maker to fill. Equal ids promise equal contents: hash the contents or their recipe.
    Blob(Hash id, std::size_t size);
    /// Memory that another process made.
    Blob(Hash id, std::size_t size, Descriptor file, std::size_t offset);

    explicit operator bool() const { return state_ != nullptr; }
    [[nodiscard]] const Hash& id() const;
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] int descriptor() const;
    /// Where its bytes start in that file.
    [[nodiscard]] std::size_t offset() const;
    /// Mapped at the first call, which is not thread-safe.
    [[nodiscard]] std::span<std::byte> bytes() const;
    /// A mapping that cannot be written, so that no stray write of a kernel's can reach the data.
    [[nodiscard]] std::shared_ptr<std::byte> map_read_only() const;
    /// For a blob that another process has finished with: itself, or where descriptors run short, a copy that needs
    /// none.
    [[nodiscard]] Blob for_keeping() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace gputune
