#pragma once

#include "profiler/base/files.hpp"

#include <functional>

namespace gputune {

/// Every read of a file that a job names goes through this, so that a job can come from another revision. Paths are
/// absolute.
struct Locator {
    /// Where a file's contents are. That place need not exist, since headers are looked for in several folders.
    std::function<fs::path(const fs::path&)> file = [](const fs::path& path) { return path; };
    /// A folder's path with its links followed, which in another revision may lead elsewhere.
    std::function<fs::path(const fs::path&)> folder = [](const fs::path& path) {
        std::error_code unreadable;
        const fs::path real = fs::weakly_canonical(path, unreadable);
        return unreadable ? path.lexically_normal() : real;
    };

    fs::path operator()(const fs::path& path) const { return file(path); }
};

inline const Locator in_place;

} // namespace gputune
