#pragma once

// Parses the logs of NVRTC, nvcc and clang. Only clang offers any other way to report errors.

#include "profiler/device/binary.hpp"

namespace gputune {

/// The first few errors, a line each, without the warnings and quoted source around them.
std::string errors_in(std::string_view log);

/// Classifies by the first error's severity and the compiler's own prefix, never by the text of a user's assertion.
Cause cause_in(std::string_view log);

/// A line that suggests a fix if the first error comes from how the source uses one of the macros; otherwise empty.
std::string macro_cure(const std::vector<Macro>& macros, std::string_view log);

} // namespace gputune
