#pragma once

// A job's compiler options, which are often copied from a build's nvcc line.

#include <string>
#include <vector>

namespace gputune {

/// Removes the options that name a target, and returns the one to compile for: the device's own, or a variant of it
/// that they name, such as "sm_90a".
std::string take_target(std::vector<std::string>& options, const std::string& device_architecture);

/// Removes the options that apply after PTX generation, and returns them as nvcc, NVRTC and nvJitLink all accept them.
std::vector<std::string> take_assembler_options(std::vector<std::string>& options);

} // namespace gputune
