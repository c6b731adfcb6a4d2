#pragma once

#include "profiler/base/files.hpp"

#include <vector>

namespace gputune {

/// The folders in which a CUDA toolkit may be installed, the likeliest first.
std::vector<fs::path> toolkit_roots();
/// The folders of NVIDIA's Python wheels. Starting Python takes a moment, so these are the last place to look.
const std::vector<fs::path>& wheel_roots();

/// The first toolkit or wheel that has one of these files, such as "bin/nvcc"; `beside` is tried first.
std::optional<fs::path> find_in_toolkit(std::initializer_list<fs::path> files, const fs::path& beside = {});

} // namespace gputune
