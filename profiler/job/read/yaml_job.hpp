#pragma once

#include "profiler/job/job.hpp"
#include "profiler/job/read/yaml_tree.hpp"

namespace gputune {

/// Leaves `path`, `locate` and a name that the file does not give to the caller, and checks no name in an expression.
Job read_yaml_job(const YamlNode& root);

} // namespace gputune
