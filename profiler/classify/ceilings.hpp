#pragma once

#include "profiler/device/variant.hpp"

#include <functional>
#include <map>

namespace gputune {

/// Amounts by name. A name that is absent stands for zero, or for a rate that is not known.
using Amounts = std::map<std::string, double>;

double amount_of(const Amounts& amounts, const std::string& name);
double sum_of(const Amounts& amounts);
/// The name with the largest amount; empty when none is above zero.
std::string largest_of(const Amounts& amounts);

/// The most that a device can do.
struct Ceilings {
    Amounts bytes_per_second; ///< "dram", "l1", and "l2" on a GPU or "cache", the last level, on the CPU.
    Amounts flops_per_second; ///< "fp32" and "fp64", and on a GPU "fp16" and "tensor".
};

/// One of our kernels, which drives the device as hard as it can in one way.
struct CeilingProbe {
    Variant variant;
    bool is_memory = false;
    std::string name;  ///< Its key in Ceilings.
    double amount = 0; ///< The bytes or operations of one launch.
};

std::vector<CeilingProbe> ceiling_probes(const DeviceInfo& device);

/// From a GPU's specification alone, for where nothing has been measured.
Ceilings rated_ceilings(const DeviceInfo& device);

} // namespace gputune
