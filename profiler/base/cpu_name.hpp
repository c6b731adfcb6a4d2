#pragma once

#include <string>

namespace gputune {

/// What results are stored under for so many of this machine's cores: "AMD EPYC 9R14 (2 cores)".
std::string cpu_device_name(std::size_t cores);

} // namespace gputune
