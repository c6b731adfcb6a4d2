#pragma once

#include "profiler/job/job.hpp"
#include "profiler/job/read/yaml_tree.hpp"

namespace gputune {

/// Reads a T1 file, of Kernel Tuner's dialect or of KTT's. A fault in its search space throws InputError. One in its
/// KernelSpecification goes in Job::cannot_run, since the space can still be counted.
Job read_t1_job(const YamlNode& root);

} // namespace gputune
