#pragma once

#include "profiler/base/descriptor.hpp"
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gputune {

namespace fs = std::filesystem;

/// Throws InputError, naming the file.
std::string read_file(const fs::path& path);
/// Reads a settings file and strips any byte-order mark. Throws InputError, with `cure`, if the file is too large.
std::string read_settings(const fs::path& path, const std::string& shown_name, std::size_t most_bytes,
                          std::string_view cure);
/// Writes atomically: readers see either the old contents or the new. Throws SystemError.
void write_file(const fs::path& path, std::string_view contents);

/// The file's extension, in lower case.
std::string ending_of(const fs::path& file);

/// Nothing when the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// A folder of the cache (GPUTUNE_CACHE, else XDG_CACHE_HOME/gputune, else ~/.cache/gputune), private to the user.
fs::path cache_directory(std::string_view name);

/// The folder that holds bin/, lib/, libexec/ and share/. The build tree has the layout of an installed one.
fs::path install_prefix();

/// A new private folder, which the destructor removes recursively.
class TemporaryDirectory {
public:
    TemporaryDirectory() : TemporaryDirectory(fs::temp_directory_path()) {}
    explicit TemporaryDirectory(const fs::path& parent);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    [[nodiscard]] const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

/// cache_directory(name), without the entries that nobody has changed or touched for a week.
std::filesystem::path swept_cache_directory(std::string_view name);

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
