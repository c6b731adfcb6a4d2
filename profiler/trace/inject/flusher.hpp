#pragma once

#include <functional>

namespace gputune::trace {

/// CUPTI keeps records until it is asked for them, and they die with the process. From this call on, they are asked for
/// ten times a second, at exit, and before a signal ends the process. `last` runs after the final ones have come.
void start_flushing(std::function<void()> last);

/// For the moments when the GPU has just run dry, so that a process which then leaves by _exit, as Python's forked
/// workers do, loses nothing. It does nothing when such calls have already cost 0.5% of the run.
void flush_if_affordable();

} // namespace gputune::trace
