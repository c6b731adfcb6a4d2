#pragma once

#include "profiler/job/locator.hpp"

namespace gputune::gate {

/// Only such files are read when a folder is searched.
bool has_ending_of_a_job(const fs::path& file);

/// Whether a file was meant as a job. That is also true of one with a misspelt or missing key, or with bad
/// syntax, which the gate must report and not pass over. The path is absolute.
bool is_meant_as_a_job(const fs::path& file, const Locator& locate = in_place);

} // namespace gputune::gate
