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
    Blob(Hash id, std::size_t size, Descriptor file);

    explicit operator bool() const { return state_ != nullptr; }
    [[nodiscard]] const Hash& id() const;
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] int descriptor() const;
    /// Mapped at the first call, which is not thread-safe.
    [[nodiscard]] std::span<std::byte> bytes() const;
    /// A mapping of its own that cannot be written, so that no stray write of a kernel's can reach the data.
    [[nodiscard]] std::shared_ptr<std::byte> map_read_only() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace gputune
