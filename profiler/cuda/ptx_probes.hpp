#pragma once

#include <string>

namespace gputune {

/// The PTX that a counting module starts with: its variables, and two functions that the active threads of a warp
/// call together. Each returns its answers to the first of those threads, and zero to the others.
///
///     gputune_global(address, writes)           sectors | lines << 16
///     gputune_shared(address, log2 of bytes, n) cycles | conflict cycles << 16 | instructions << 24
///
/// With n = 4, the access is to four words in a row, which take one instruction where they are aligned.
std::string counting_probes();

} // namespace gputune
