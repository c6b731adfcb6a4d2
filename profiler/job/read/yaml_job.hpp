#pragma once

#include "profiler/job/job.hpp"
#include "profiler/job/read/yaml_tree.hpp"

namespace gputune {

/// The caller sets `path`, `locate` and a default name. Names in expressions are not checked.
Job read_yaml_job(const YamlNode& root);

} // namespace gputune
