#pragma once

#include <string>
#include <string_view>

namespace gputune {

struct MendedJson {
    std::string text;
    bool was_open = false;
};

/// Makes JSON of two things that Kernel Tuner writes and reads: Python's bare NaN and Infinity, which get quotes, and
/// a cache file that an interrupted run left open after its last whole entry. Any other fault stays.
MendedJson mend_python_json(std::string_view text);

} // namespace gputune
