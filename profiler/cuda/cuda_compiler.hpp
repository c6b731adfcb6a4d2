#pragma once

#include "profiler/device/device.hpp"

namespace gputune {

/// NVRTC, or nvcc for a file that NVRTC cannot take.
std::unique_ptr<Compiler> make_cuda_compiler(const std::string& architecture);

/// "nvrtc 13.0.88, nvcc 13.0.88"
std::string cuda_compiler_versions();

} // namespace gputune
