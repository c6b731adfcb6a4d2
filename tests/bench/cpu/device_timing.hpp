#pragma once

#include "profiler/device/device.hpp"
#include "tests/bench/cpu/timing.hpp"

namespace gputune {

struct DeviceTiming {
    double run_ms = 0;
    double compile_ms = 0;
};

/// Throws unless the output is the plain loop's.
DeviceTiming time_device(Device& device, const Workload& workload, const Extent& block, const Config& settings = {});

/// Atomics and barriers against pthreads'.
void compare_synchronisation(Device& device);

} // namespace gputune
