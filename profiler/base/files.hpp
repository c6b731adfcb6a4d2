#pragma once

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

} // namespace gputune
