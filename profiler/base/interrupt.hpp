#pragma once

namespace gputune {

/// From now on the first SIGINT or SIGTERM only sets a flag, so that a command can stop in good order. A second kills.
void catch_interrupts();
/// Ends the process this long after the first such signal, even if it is stuck where the flag is not looked at.
void limit_time_to_stop(unsigned seconds);
bool interrupted();
/// Throws Interrupted once the flag is set.
void check_interrupt();

} // namespace gputune
