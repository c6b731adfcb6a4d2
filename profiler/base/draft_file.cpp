#include "profiler/base/draft_file.hpp"

#include "profiler/base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace gputune {

namespace {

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
