#include "profiler/base/blob.hpp"

#include "profiler/base/shared_memory.hpp"

#include <algorithm>

namespace gputune {

struct Blob::State {
    Hash id;
    SharedMemory memory;
    std::shared_ptr<std::byte> mapping;
};

Blob::Blob(Hash id, std::size_t size) : state_(std::make_shared<State>(State{std::move(id), SharedMemory(size)})) {}

Blob::Blob(Hash id, std::size_t size, Descriptor file, std::size_t offset)
    : state_(std::make_shared<State>(State{std::move(id), SharedMemory(std::move(file), offset, size)})) {}

const Hash& Blob::id() const {
    static const Hash none;
    return state_ ? state_->id : none;
}

std::size_t Blob::size() const {
    return state_ ? state_->memory.size() : 0;
}

int Blob::descriptor() const {
    return state_->memory.descriptor();
}

std::size_t Blob::offset() const {
    return state_->memory.offset();
}

std::span<std::byte> Blob::bytes() const {
    if (size() == 0) {
        return {};
    }
    if (!state_->mapping) {
        state_->mapping = state_->memory.map(true);
    }
    return {state_->mapping.get(), size()};
}

std::shared_ptr<std::byte> Blob::map_read_only() const {
    return size() == 0 ? nullptr : state_->memory.map(false);
}

Blob Blob::pooled_if_needed() const {
    if (!SharedMemory::would_share_file(size())) {
        return *this;
    }
    Blob copy(id(), size());
    std::ranges::copy(bytes(), copy.bytes().begin());
    return copy;
}

} // namespace gputune
