#pragma once

#include "profiler/base/config.hpp"
#include <string>
#include <string_view>

namespace gputune {

/// "N=2**20" or "TYPE=half", where no job is at hand to give names a meaning. `place` is for messages.
Setting parse_setting(std::string_view text, const std::string& place);

/// "90s", "2m", "1.5h", "250ms", or a number of seconds. It must be above zero; `subject` is for the message.
double parse_duration_ms(const std::string& text, std::string_view subject);

} // namespace gputune
