#pragma once

#include "profiler/verify/expected.hpp"

namespace gputune {

/// Describes errors that are each small enough, but that rounding would not have left together. `name` is what to call
/// the output. docs/verification.md lists the patterns.
std::optional<std::string> find_pattern(const std::string& name, const Buffer& buffer, const Expected& expected,
                                        const ErrorTally<double>& errors);

} // namespace gputune
