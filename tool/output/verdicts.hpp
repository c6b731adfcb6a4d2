#pragma once

#include "db/profiles.hpp"
#include "profiler/base/config_json.hpp"

namespace gputune {

/// "memory (DRAM), 91% of the roof", with each kernel's name if there are several.
std::string verdicts_text(const std::vector<KernelRecord>& kernels);
Json verdicts_json(const std::vector<KernelRecord>& kernels);

} // namespace gputune
