#pragma once

#include "profiler/job/read/terms.hpp"

namespace gputune {

/// The programs, buffers and steps of the top level of a job's file.
Pipeline read_pipeline(const YamlNode& node, const JobNames& names);

/// The same for `reference:`, which inherits from `job` whatever it does not set.
Pipeline read_reference(const YamlNode& node, const JobNames& names, const Pipeline& job);

} // namespace gputune
