#pragma once

#include "profiler/cuda/runtime/driver.hpp"
#include "profiler/device/device_info.hpp"

namespace gputune {

/// Initialises the driver. Throws SystemError, with the cure, if it is broken.
int count_gpus();

/// All but the compiler and the timer.
DeviceInfo describe_gpu(CUdevice device, int ordinal);

} // namespace gputune
