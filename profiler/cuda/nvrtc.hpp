#pragma once

#include "profiler/cuda/translation.hpp"

namespace gputune {

/// "13.0.88". Throws SystemError if NVRTC cannot be loaded.
std::string nvrtc_version();

Translation translate_with_nvrtc(const TranslationUnit& unit, const std::string& architecture);

} // namespace gputune
