#pragma once

// Reads the logs of NVRTC, nvcc and clang, none of which but clang can report an error in any other way.

#include "profiler/device/binary.hpp"

namespace gputune {

/// The first few errors, a line each, without the warnings and quoted source round them.
std::string errors_in(std::string_view log);

/// Goes by the severity of the first error and by the words that the compiler starts it with, and never by the text
/// of a user's own assertion.
Cause cause_in(std::string_view log);

/// A further line with the cure, where the first error comes from how the source uses one of the macros. Else empty.
std::string macro_cure(const std::vector<Macro>& macros, std::string_view log);

} // namespace gputune
