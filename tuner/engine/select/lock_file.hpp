#pragma once

// The winners of one job, for each device and case, as a small text file to commit beside it.

#include "tuner/engine/select/rule.hpp"

namespace gputune {

struct LockEntry {
    Winner winner; ///< Only its time and speed-up are kept, of all measurements.
    JobOutline outline;
    bool stale = false;         ///< It was not an exact match when the lock was last written.
    std::string withdrawn;      ///< Why a command found it wrong, if one has.
    bool headers_first = false; ///< See BuildSettings.
};

struct Lock {
    std::string job;
    std::vector<std::string> kernels;
    Config files; ///< A hash of the job's file and of each source, by its path from the lock's folder.
    std::vector<LockEntry> entries;

    /// The winners that have not been withdrawn.
    [[nodiscard]] std::vector<Winner> winners() const;
};

/// The lock file of saxpy.yaml is saxpy.lock.
inline fs::path lock_path_of(fs::path job_file) {
    return job_file.replace_extension(".lock");
}

/// The text does not depend on the order of the entries.
std::string lock_text(Lock lock);

/// Reads a lock of any version up to this one's. Throws InputError.
Lock read_lock(const fs::path& path, const Locator& locate = in_place);

/// A quick test that parses nothing.
bool may_have_withdrawals(const fs::path& path);

} // namespace gputune
