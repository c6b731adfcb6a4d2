#include "profiler/base/files.hpp"

#include "profiler/base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "profiler/base/text.hpp"
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace gputune {
namespace {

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

namespace fs = std::filesystem;

/// Whether renaming a new file over `path` is equivalent to rewriting it. That is never so for a link, which may point,
/// as /dev/stdout does, to a file that another process has open.
bool may_be_replaced(const fs::path& path) {
    struct statx file{};
    if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &file) != 0) {
        return false;
    }
    const bool mounted_by_itself = (file.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
    return S_ISREG(file.stx_mode) && file.stx_nlink == 1 && file.stx_uid == ::geteuid() && !mounted_by_itself &&
           ::access(path.c_str(), W_OK) == 0 && ::access(fs::absolute(path).parent_path().c_str(), W_OK) == 0;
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

void write_file(const fs::path& path, std::string_view contents) {
    DraftFile file(path);
    file.append(contents);
    file.finish();
}

std::optional<std::string> environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

fs::path cache_directory(std::string_view name) {
    fs::path folder = cache_root() / name;
    std::error_code reported_by_mkdir;
    fs::create_directories(folder.parent_path(), reported_by_mkdir);
    // A folder unpacked from an archive may be world-accessible. chmod fails if another user owns it.
    if (::mkdir(folder.c_str(), S_IRWXU) != 0 && (errno != EEXIST || ::chmod(folder.c_str(), S_IRWXU) != 0)) {
        throw_errno(
            fmt::format("cannot create the private cache {} (GPUTUNE_CACHE names another place)", folder.string()));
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

std::string read_settings(const fs::path& path, const std::string& shown_name, std::size_t most_bytes,
                          std::string_view cure) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    for (std::array<char, 1U << 14U> chunk{}; file && text.size() <= most_bytes;) {
        file.read(chunk.data(), chunk.size());
        text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
    }
    if (!file.is_open() || file.bad()) {
        throw InputError("cannot read {}: {}", shown_name, std::strerror(errno));
    }
    if (text.size() > most_bytes) {
        throw InputError("{} is larger than the limit of {}; {}", shown_name, format_bytes(most_bytes), cure);
    }
    return std::string(without_byte_order_mark(text));
}

std::string ending_of(const fs::path& file) {
    std::string ending = file.extension();
    std::ranges::transform(ending, ending.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return ending;
}

fs::path swept_cache_directory(std::string_view name) {
    constexpr std::chrono::hours abandoned_after(24 * 7);
    fs::path root = cache_directory(name);
    std::error_code removed_meanwhile;
    for (const fs::directory_entry& entry : fs::directory_iterator(root, removed_meanwhile)) {
        const fs::file_time_type touched = entry.last_write_time(removed_meanwhile);
        if (!removed_meanwhile && touched < fs::file_time_type::clock::now() - abandoned_after) {
            fs::remove_all(entry, removed_meanwhile);
        }
    }
    return root;
}

DraftFile::DraftFile(std::filesystem::path path) : path_(std::move(path)) {
    constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
    std::error_code reported_by_open;
    const bool is_new = !fs::exists(fs::symlink_status(path_, reported_by_open));
    if (is_new || may_be_replaced(path_)) {
        draft_ = path_.parent_path() / fmt::format(".gputune-{}-{}.tmp", ::gettid(), static_cast<void*>(this));
        const mode_t mode = is_new ? DEFFILEMODE : static_cast<mode_t>(fs::status(path_).permissions());
        file_ = Descriptor(::open(draft_.c_str(), flags | O_TRUNC | O_NOFOLLOW, mode));
        if (file_ && !is_new) {
            ::fchmod(file_.get(), mode); // The umask may have cleared some bits.
        }
    } else {
        file_ = Descriptor(::open(path_.c_str(), flags, DEFFILEMODE));
    }
    if (!file_) {
        fail();
    }
}

DraftFile::~DraftFile() {
    if (!draft_.empty()) {
        ::unlink(draft_.c_str());
    }
}

void DraftFile::append(std::string_view bytes) {
    // A file that is written in place is truncated only at the first write. A device cannot be truncated.
    if (draft_.empty() && ::lseek(file_.get(), 0, SEEK_CUR) == 0 && ::ftruncate(file_.get(), 0) != 0 &&
        errno != EINVAL) {
        fail();
    }
    while (!bytes.empty()) {
        const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
        if (written < 0) {
            fail();
        }
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

void DraftFile::finish() {
    // A network file system may report a full disk only when a descriptor is closed.
    if (::close(::dup(file_.get())) != 0 || (!draft_.empty() && ::rename(draft_.c_str(), path_.c_str()) != 0)) {
        fail();
    }
    draft_.clear();
}

void DraftFile::fail() const {
    throw_errno("cannot write " + path_.string());
}

} // namespace gputune
