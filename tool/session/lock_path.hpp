#pragma once

#include "profiler/base/files.hpp"

namespace gputune {

/// saxpy.yaml has saxpy.lock.
inline fs::path lock_path_of(fs::path job_file) {
    return job_file.replace_extension(".lock");
}

} // namespace gputune
