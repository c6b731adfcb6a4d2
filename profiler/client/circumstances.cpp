#include "profiler/client/circumstances.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {

std::string launch_timeout_reason(double timeout_ms) {
    return fmt::format("a launch did not end within {} (see --timeout)", format_time(timeout_ms));
}

bool failed_by_circumstance(const Trial& trial, double timeout_ms) {
    const auto mentions = [&](std::initializer_list<std::string_view> phrases) {
        return std::ranges::any_of(
            phrases, [&](std::string_view phrase) { return trial.reason.find(phrase) != std::string::npos; });
    };
    switch (trial.status) {
    case Status::timeout: return trial.reason != launch_timeout_reason(timeout_ms);
    case Status::compile:
        return mentions(
            {dead_compiler_prefix, "not found", "No such file", "open source file", "nvcc fatal", "Killed"});
    case Status::limits: return mentions({"no room", "out of memory"});
    default: return false;
    }
}

} // namespace gputune
