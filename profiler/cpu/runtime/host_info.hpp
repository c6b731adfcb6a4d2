#pragma once

#include "profiler/device/device_info.hpp"

namespace gputune::cpu {

DeviceInfo describe_host(const std::string& spec, std::size_t cores);
std::size_t available_memory();

} // namespace gputune::cpu
