#pragma once

#include <string>
#include <string_view>

namespace gputune {

struct MendedJson {
    std::string text;
    bool was_open = false;
};

/// Repairs two kinds of invalid JSON that Kernel Tuner writes and reads: bare NaN and Infinity, which get quotes, and a
/// cache file that an interrupted run left unclosed after its last whole entry. Other errors are not repaired.
MendedJson repair_python_json(std::string_view text);

/// Where and why a text is not JSON: "line 3, column 7: ...". Empty if it finds no fault.
std::string describe_syntax_error(std::string_view text);

} // namespace gputune
