#pragma once

#include "profiler/job/read/terms.hpp"

namespace gputune {

/// Adds macros, from a map or from a list of NAME or NAME=VALUE.
void read_defines(const YamlNode& node, const JobNames& names, ProgramSpec& program);

/// A compiler's options. -I, -include and -D become `include`, `first_headers` and `defines`, so that headers are found
/// and hashed however they are named.
void read_options(const YamlNode& node, const JobNames& names, ProgramSpec& program);

} // namespace gputune
