#pragma once

#include "profiler/base/files.hpp"

#include <functional>

namespace gputune {

/// Given the absolute path of a file that a job names, says where its contents are. That place need not exist, since
/// headers are looked for in several folders. Every read goes through it, so a job can come from another revision.
using Locator = std::function<fs::path(const fs::path&)>;

inline fs::path in_place(const fs::path& path) {
    return path;
}

} // namespace gputune
