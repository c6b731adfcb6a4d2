#pragma once

#include "profiler/device/device.hpp"
#include "profiler/device/device_info.hpp"

namespace gputune::cpu {

DeviceInfo describe_host(const std::string& spec, std::size_t cores);

/// "cpu" is every core that this process may use, and "cpu:N" the Nth of them.
std::unique_ptr<Device> open_device(const std::string& spec);

} // namespace gputune::cpu
