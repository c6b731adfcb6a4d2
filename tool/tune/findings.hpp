#pragma once

#include "profiler/client/examiner.hpp"
#include "tool/tune/tuning.hpp"

namespace gputune {

/// What the user should know of a finished search of a job, beyond its winner: a sentence each.
std::vector<std::string> findings_of(const Tuning& tuning, const Examiner& examiner);

} // namespace gputune
