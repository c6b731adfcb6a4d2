#pragma once

#include "profiler/device/counter_reading.hpp"

#include <functional>

namespace gputune {

/// Reads the counters of one kernel in the current context, in about a dozen passes. Each pass calls `restore`, whose
/// kernels are not counted, waits for it, and calls `launch`, which must queue exactly one kernel. Exceptions from the
/// callbacks propagate. If CUPTI refuses, the result holds the reason and a suggested fix.
CounterReading read_counters(const std::function<void()>& restore, const std::function<void()>& launch);

} // namespace gputune
