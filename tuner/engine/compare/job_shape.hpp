#pragma once

#include "profiler/job/locator.hpp"

namespace gputune::gate {

/// Only such files are read when a folder is searched.
bool has_ending_of_a_job(const fs::path& file);

/// Whether a file was meant as a job, even if it has a misspelt or missing key or bad syntax. `check` must report such
/// a file and not skip it. The path is absolute.
bool is_meant_as_a_job(const fs::path& file, const Locator& locate = in_place);

} // namespace gputune::gate
