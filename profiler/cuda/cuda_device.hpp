#pragma once

#include "profiler/device/device.hpp"

namespace gputune {

/// Throws SystemError with a suggested fix.
std::unique_ptr<Device> open_cuda_device(int ordinal);

} // namespace gputune
