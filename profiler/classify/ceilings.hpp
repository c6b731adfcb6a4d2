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

/// A device's peak bandwidths and arithmetic rates.
struct Ceilings {
    Amounts bytes_per_second; ///< "dram", "l1", and "l2" on a GPU or "cache", the last level, on the CPU.
    Amounts flops_per_second; ///< "fp32" and "fp64", and on a GPU "fp16" and "tensor".
};

/// A microbenchmark that saturates one memory level or arithmetic unit.
struct CeilingProbe {
    Variant variant;
    bool is_memory = false;
    std::string name;  ///< Its key in Ceilings.
    double amount = 0; ///< The bytes or operations of one launch.
};

std::vector<CeilingProbe> ceiling_probes(const DeviceInfo& device);

/// Ceilings from the GPU's specification alone, used when none have been measured.
Ceilings rated_ceilings(const DeviceInfo& device);

} // namespace gputune
