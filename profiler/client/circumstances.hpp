#pragma once

// Failures that say more of the machine, or of the command line, than of the configuration.

#include "profiler/device/trial.hpp"

namespace gputune {

constexpr std::string_view dead_compiler_prefix = "the compiler failed: ";

std::string launch_timeout_reason(double timeout_ms);

/// Whether a stored failure might not happen now: it had another timeout, its compiler died or lacked a header of the
/// system's, or other programs held the device's memory.
bool failed_by_circumstance(const Trial& trial, double timeout_ms);

} // namespace gputune
