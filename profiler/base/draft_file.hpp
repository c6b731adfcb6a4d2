#pragma once

#include "profiler/base/descriptor.hpp"

#include <filesystem>
#include <string_view>

namespace gputune {

/// Replaces a file atomically once the new contents are complete, and keeps its permissions. Throws SystemError.
class DraftFile {
public:
    explicit DraftFile(std::filesystem::path path);
    DraftFile(const DraftFile&) = delete;
    DraftFile& operator=(const DraftFile&) = delete;
    ~DraftFile();

    void append(std::string_view bytes);
    void finish();

private:
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::filesystem::path draft_; ///< Empty once finished, or when writing in place, as to a pipe.
    Descriptor file_;
};

} // namespace gputune
