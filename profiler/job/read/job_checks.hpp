#pragma once

#include "profiler/job/job.hpp"

namespace gputune {

/// Throws InputError for a name that means nothing where it is used, whichever format the job came from.
void check_job(const Job& job);

} // namespace gputune
