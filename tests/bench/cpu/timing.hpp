#pragma once

#include "tests/bench/cpu/workloads.hpp"

#include <memory>

namespace gputune {

/// The lower quartile of what `run` returns, over 50 ms and at least 5 runs.
double typical_ms(const std::function<double()>& run);
double at_best_block(const Workload& workload, const std::function<double(const Extent&)>& time);
double time_plain(const Workload& workload);

/// `dialect` defines the macros that make it CUDA or OpenCL.
std::string source_of(const Workload& workload, const Extent& block, const char* dialect);
/// Throws unless `output` is what the plain loop gives.
void require_right(const Workload& workload, const void* output);

/// Copies of a workload's arrays, aligned as a device's are.
struct HostArrays {
    explicit HostArrays(const Workload& workload);

    std::vector<std::shared_ptr<void>> owners;
    std::vector<void*> pointers;
};

} // namespace gputune
