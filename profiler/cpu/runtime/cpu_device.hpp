#pragma once

#include "profiler/device/device.hpp"

namespace gputune::cpu {

/// "cpu" is every core that this process may use, and "cpu:N" the Nth of them.
std::unique_ptr<Device> open_device(const std::string& spec);

} // namespace gputune::cpu
