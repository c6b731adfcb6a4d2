#pragma once

#include "profiler/cuda/translation.hpp"

namespace gputune {

/// "13.0.88", or nothing where there is no nvcc.
std::optional<std::string> nvcc_version();

/// For whole .cu files, with host code. Throws SystemError where there is no nvcc.
Translation translate_with_nvcc(const TranslationUnit& unit, const std::string& architecture);

} // namespace gputune
