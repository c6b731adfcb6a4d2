#pragma once

#include <functional>

namespace gputune::trace {

/// CUPTI buffers records until they are flushed, and loses them when the process dies. This starts flushing ten times a
/// second, at exit, and before a fatal signal. `last` runs after the final flush.
void start_flushing(std::function<void()> last);

/// Call when the GPU has just gone idle, so that a process that then calls _exit, as Python's forked workers do, loses
/// nothing. Does nothing once these flushes have cost 0.5% of the run time.
void flush_if_affordable();

} // namespace gputune::trace
