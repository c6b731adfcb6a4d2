#include "profiler/job/data/mapped_file.hpp"

#include "profiler/base/descriptor.hpp"
#include "profiler/base/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

namespace gputune {

MappedFile::MappedFile(const fs::path& path) {
    std::error_code error;
    const std::size_t size = fs::file_size(path, error);
    if (error) {
        throw InputError("cannot read {}: {}", path.string(), error.message());
    }
    if (size == 0) {
        return;
    }
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void* address = file ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
    if (address == MAP_FAILED) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() {
    if (!bytes_.empty()) {
        ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
    }
}

} // namespace gputune
