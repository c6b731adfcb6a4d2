#pragma once

#include <string>
#include <string_view>

namespace gputune {

/// "90s", "2m", "1.5h", "250ms", or a number of seconds. It must be above zero; `subject` is for the message.
double parse_duration_ms(const std::string& text, std::string_view subject);

} // namespace gputune
