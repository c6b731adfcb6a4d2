#include "profiler/base/blob.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"

#include <sys/mman.h>

namespace gputune {

struct Blob::State {
    struct Unmap {
        std::size_t size;
        void operator()(std::byte* address) const { ::munmap(address, size); }
    };

    Hash id;
    std::size_t size;
    Descriptor file;
    std::unique_ptr<std::byte, Unmap> mapping;
};

Blob::Blob(Hash id, std::size_t size) : Blob(std::move(id), size, memory_file()) {
    if (::ftruncate(descriptor(), static_cast<off_t>(size)) != 0) {
        throw_errno(fmt::format("cannot reserve {} bytes of shared memory", size));
    }
}

Blob::Blob(Hash id, std::size_t size, Descriptor file)
    : state_(std::make_shared<State>(State{std::move(id), size, std::move(file), {nullptr, {size}}})) {}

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
        void* address = ::mmap(nullptr, size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor(), 0);
        if (address == MAP_FAILED) {
            throw_errno(fmt::format("cannot map {} bytes of shared memory", size()));
        }
        state_->mapping.reset(static_cast<std::byte*>(address));
    }
    return {state_->mapping.get(), size()};
}

} // namespace gputune
