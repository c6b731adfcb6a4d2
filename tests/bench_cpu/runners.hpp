#pragma once

// Each runs a workload once and throws unless its output is the plain loop's, then times it.

#include "profiler/device/device.hpp"
#include "tests/bench_cpu/workloads.hpp"

namespace gputune {

/// The lower quartile of what `run` returns, over 50 ms and at least 5 runs.
double typical_ms(const std::function<double()>& run);

double time_plain(const Workload& workload);
double time_opencl(const Workload& workload, const Extent& block);
std::string opencl_version();

struct DeviceTiming {
    double run_ms = 0;
    double compile_ms = 0;
};

DeviceTiming time_device(Device& device, const Workload& workload, const Extent& block, const Config& settings = {});

/// Atomics and barriers against pthreads'.
void compare_synchronisation(Device& device);

} // namespace gputune
