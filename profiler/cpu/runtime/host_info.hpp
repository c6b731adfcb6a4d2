#pragma once

#include "profiler/device/device_info.hpp"

namespace gputune::cpu {

/// The system's numbers for the cores that `spec` names.
std::vector<int> processors_of(const std::string& spec);
DeviceInfo describe_host(const std::string& spec, std::size_t cores);
std::size_t available_memory();

} // namespace gputune::cpu
