#pragma once

#include "profiler/base/files.hpp"

namespace gputune {

/// A file's bytes without a copy of them, since data files run to gigabytes.
class MappedFile {
public:
    /// Throws InputError.
    explicit MappedFile(const fs::path& path);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
    std::string_view bytes_;
};

} // namespace gputune
