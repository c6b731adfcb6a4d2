#include "profiler/base/files.hpp"

#include "profiler/base/descriptor.hpp"
#include "profiler/base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace gputune {
namespace {

bool write_whole(const Descriptor& file, std::string_view contents) {
    while (!contents.empty()) {
        const ssize_t written = ::write(file.get(), contents.data(), contents.size());
        if (written < 0) {
            return false;
        }
        contents.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

fs::path cache_root() {
    if (const auto chosen = environment_variable("GPUTUNE_CACHE")) {
        return fs::absolute(*chosen);
    }
    if (const auto caches = environment_variable("XDG_CACHE_HOME")) {
        return fs::path(*caches) / "gputune";
    }
    if (const auto home = environment_variable("HOME")) {
        return fs::path(*home) / ".cache" / "gputune";
    }
    throw SystemError("HOME is not set, so there is no place for the compile cache: set GPUTUNE_CACHE to a folder");
}

} // namespace

std::string read_file(const fs::path& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string contents;
    std::array<char, 1U << 16U> chunk{};
    ssize_t count = -1;
    while (file && (count = ::read(file.get(), chunk.data(), chunk.size())) > 0) {
        contents.append(chunk.data(), static_cast<std::size_t>(count));
    }
    if (count < 0) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    return contents;
}

void write_file(const fs::path& path, std::string_view contents, std::string_view rest) {
    // Renaming over a link, a pipe or /dev/stdout would replace it instead of writing to it.
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
    const fs::path draft = in_place ? path : fs::path(fmt::format("{}.{}.tmp", path.string(), ::gettid()));
    const bool replaces = fs::is_regular_file(status);
    const mode_t mode = replaces ? static_cast<mode_t>(status.permissions()) : 0666;
    const Descriptor file(
        ::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | (in_place ? 0 : O_NOFOLLOW), mode));
    if (file && replaces) {
        ::fchmod(file.get(), mode); // The umask may have taken some away.
    }
    if (file && write_whole(file, contents) && write_whole(file, rest) &&
        (in_place || ::rename(draft.c_str(), path.c_str()) == 0)) {
        return;
    }
    const std::string cause = std::strerror(errno);
    if (!in_place) {
        fs::remove(draft, ignored);
    }
    throw SystemError("cannot write {}: {}", path.string(), cause);
}

std::optional<std::string> environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

fs::path cache_directory(std::string_view name) {
    fs::path folder = cache_root() / name;
    std::error_code reported_by_mkdir;
    fs::create_directories(folder.parent_path(), reported_by_mkdir);
    if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
        throw_errno(fmt::format("cannot create the cache {} (GPUTUNE_CACHE names another place)", folder.string()));
    }
    return folder;
}

fs::path install_prefix() {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    return folder.filename() == "bin" ? folder.parent_path() : folder.parent_path().parent_path();
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
    std::string pattern = parent / "gputune-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
        throw_errno("cannot create a folder in " + parent.string());
    }
    path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace gputune
