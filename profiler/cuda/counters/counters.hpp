#pragma once

#include "profiler/device/counter_reading.hpp"

#include <functional>

namespace gputune {

/// Reads the counters of one kernel in the current context, over about a dozen passes. Each calls `restore`, whose
/// own kernels are not counted, waits for it, and calls `launch`, which must queue exactly one kernel.
/// What the callbacks throw passes through. A refusal by CUPTI is an answer, with its reason and cure.
CounterReading read_counters(const std::function<void()>& restore, const std::function<void()>& launch);

} // namespace gputune
