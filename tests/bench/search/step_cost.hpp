#pragma once

#include <cstddef>

namespace gputune {

/// Searches a made-up space of 10^digits candidates, and prints the mean time of a choice and the peak memory.
void print_step_cost(int digits, std::size_t trials);

} // namespace gputune
