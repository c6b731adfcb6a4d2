#pragma once

#include "profiler/job/job.hpp"

namespace gputune {

/// Reads a YAML or T1 job, and no other file. `sets` are NAME=VALUE: each replaces a constant in every case, or the
/// values of a parameter. Throws InputError with file, line and a suggested fix.
Job load_job(const fs::path& path, const std::vector<std::string>& sets = {}, const Locator& locate = in_place);

/// Throws InputError for a name that means nothing where it is used, whichever format the job came from.
void check_job(const Job& job);

} // namespace gputune
