#pragma once

#include "profiler/device/device_info.hpp"

namespace gputune::cpu {

DeviceInfo describe_host(const std::string& spec, std::size_t cores);

} // namespace gputune::cpu
