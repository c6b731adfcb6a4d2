#pragma once

#include "profiler/job/terms.hpp"

namespace gputune {

/// The programs, buffers and steps of the top level of a job's file.
Pipeline read_pipeline(const YamlNode& node, const JobNames& names);

/// The same of `reference:`, which takes from `job` whatever it does not say itself.
Pipeline read_reference(const YamlNode& node, const JobNames& names, const Pipeline& job);

/// A compiler's options. -I and -D become `include` and `defines`, so that headers are found and hashed however they
/// are named.
void read_options(const YamlNode& node, const JobNames& names, ProgramSpec& program);

} // namespace gputune
