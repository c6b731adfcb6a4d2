#pragma once

#include "profiler/cuda/runtime/driver.hpp"
#include "profiler/device/device_info.hpp"

namespace gputune {

/// Initialises the driver. Throws SystemError, with a suggested fix, if it is broken.
int count_gpus();

/// Fills in every field except the compiler and the timer.
DeviceInfo describe_gpu(CUdevice device, int ordinal);

} // namespace gputune
