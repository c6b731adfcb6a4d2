#pragma once

#include <string>
#include <string_view>

namespace gputune {

/// Where and why a text is not JSON: "line 3, column 7: ...". Empty if it finds no fault.
std::string describe_syntax_error(std::string_view text);

} // namespace gputune
