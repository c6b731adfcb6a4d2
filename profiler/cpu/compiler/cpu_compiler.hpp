#pragma once

#include "profiler/device/device.hpp"

namespace gputune::cpu {

/// Compiles CUDA source to x86-64 object files. `architecture` is "x86-64-v3" or "x86-64-v4".
std::unique_ptr<Compiler> open_compiler(const std::string& architecture);

} // namespace gputune::cpu
