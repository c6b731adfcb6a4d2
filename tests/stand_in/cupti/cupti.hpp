#pragma once

// A stand-in for CUPTI. It reports the launches that it is told of, and denies the hardware counters.

#include <cstdint>

#pragma GCC visibility push(default)

/// The stand-in driver calls this when a kernel has ended.
extern "C" void stand_in_kernel_ran(const char* kernel, std::uint64_t start_ns, std::uint64_t end_ns);

/// With these, a program that links to this CUPTI, as some do to one that they bundle, acts out its calls to a driver.
namespace gputune::stand_in::cupti {

/// What cuInit does: loads and starts the library that CUDA_INJECTION64_PATH names.
void initialise();
/// As if another profiler had subscribed, or had later put its own buffer callbacks in place of ours.
void hold();
void take_records();
void launch(const char* kernel, std::uint32_t device, std::uint64_t length_ns);
void synchronise();

} // namespace gputune::stand_in::cupti

#pragma GCC visibility pop
