#pragma once

#include "profiler/base/descriptor.hpp"

#include <filesystem>
#include <string_view>

namespace gputune {

/// A file's new contents, which take the place of the old only once they are whole, and keep their permissions.
/// Throws SystemError.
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
    std::filesystem::path draft_; ///< Empty once finished, and for what is written directly, such as a pipe.
    Descriptor file_;
};

} // namespace gputune
