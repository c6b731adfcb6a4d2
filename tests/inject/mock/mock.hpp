#pragma once

// A stand-in for the driver and CUPTI, which like a program's bundled CUPTI is already loaded when ours is looked for.
// It denies the hardware counters.

#include <cstdint>

#pragma GCC visibility push(default)
namespace mock {

/// What cuInit does: loads and starts the library that CUDA_INJECTION64_PATH names.
void initialise();
/// As if another profiler had subscribed, or had later put its own buffer callbacks in place of ours.
void hold_cupti();
void take_records();
void launch(const char* kernel, std::uint32_t device, std::uint64_t length_ns);
void synchronise();

} // namespace mock
#pragma GCC visibility pop
