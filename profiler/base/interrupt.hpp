#pragma once

namespace gputune {

/// From now on the first SIGINT or SIGTERM only sets a flag, so that a command can stop in good order. A second kills.
void catch_interrupts();
bool interrupted();
/// Throws Interrupted once the flag is set.
void check_interrupt();

} // namespace gputune
