#pragma once

// What a file is, judged without loading it.

#include "profiler/job/locator.hpp"

namespace gputune {

/// Also true of a job that has been broken, which must be reported and not passed over.
bool looks_like_a_job(const fs::path& file, const Locator& locate = in_place);

/// Throws InputError if `output` is a store, a job or a workload, as when its name was forgotten before a pattern.
void refuse_to_replace_input(const fs::path& output, std::string_view flag);

} // namespace gputune
