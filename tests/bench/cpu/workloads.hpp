#pragma once

#include "profiler/device/device_info.hpp"

#include <functional>

namespace gputune {

/// Words that hold floats or ints.
struct BenchArray {
    std::vector<std::uint32_t> words;
    bool real = true;
};

/// A kernel that takes `n` and then arrays, of which the last is its output. Its source is CUDA and OpenCL at once,
/// given a few macros, so both sides run the same text.
struct Workload {
    std::string name;
    int n = 0;
    std::vector<BenchArray> arrays;
    std::vector<Extent> blocks;
    std::function<Extent(const Extent& block)> grid;
    /// The same job as a C++ loop on all cores.
    void (*plain)(int n, void* const* arrays) = nullptr;
};

/// The eight that the mean is taken over come first.
std::vector<Workload> workloads();
constexpr std::size_t main_workloads = 8;

BenchArray random_array(std::size_t count, double low, double high, bool real = true);

} // namespace gputune
