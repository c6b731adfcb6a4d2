#pragma once

#include "profiler/base/config.hpp"

namespace gputune {

/// "N=2**20" or "TYPE=half", where no job is at hand to give names a meaning. `place` is for messages.
Setting parse_setting(std::string_view text, const std::string& place);

} // namespace gputune
