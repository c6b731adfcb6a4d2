#pragma once

#include "profiler/verify/expected.hpp"

namespace gputune {

/// Describes a pattern of errors that are each within tolerance, but that together cannot be due to rounding. `name`
/// names the output in the message. docs/verification.md lists the patterns.
std::optional<std::string> find_pattern(const std::string& name, const Buffer& buffer, const Expected& expected,
                                        const ErrorTally<double>& errors);

} // namespace gputune
