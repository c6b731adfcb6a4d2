#pragma once

#include <string_view>

namespace gputune::stand_in {

/// Adds a line to this process's file in the folder that STAND_IN_LOG names, if it names one.
/// Each process has its own file, since the order of calls from different processes is a matter of chance.
void log_call(std::string_view line);

} // namespace gputune::stand_in
