#pragma once

namespace gputune {

/// Makes the first SIGINT or SIGTERM only set a flag, so that a command can stop cleanly. A second signal kills.
void catch_interrupts();
/// Ends the process this long after the first signal, even if it is stuck in code that never checks the flag.
void limit_time_to_stop(unsigned seconds);
bool interrupted();
/// Throws Interrupted once the flag is set.
void check_interrupt();

} // namespace gputune
