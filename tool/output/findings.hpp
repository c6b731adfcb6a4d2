#pragma once

// How each output was verified, for every command that verifies.

#include "profiler/base/config.hpp"
#include "profiler/device/trial.hpp"

#include "db/profiles.hpp"
#include <vector>

namespace gputune {

/// A line for each output, with no line end. Buffers that were only checked to be unchanged are left out.
std::vector<std::string> check_lines(const std::vector<OutputCheck>& checks);
std::string checks_text(const std::vector<OutputCheck>& checks, std::string_view indent);
Json checks_to_json(const std::vector<OutputCheck>& checks);

/// "memory (DRAM), 91% of the roof", with each kernel's name if there are several.
std::string verdicts_text(const std::vector<KernelRecord>& kernels);
Json verdicts_json(const std::vector<KernelRecord>& kernels);

} // namespace gputune
