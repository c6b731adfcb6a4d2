#pragma once

#include <string>
#include <string_view>

namespace gputune {

/// A global variable of the rewritten module, laid out as WorkCount. The host reads it and zeroes it.
constexpr const char* counts_symbol = "gputune_counts";

/// The same program, which also adds what it does to `counts_symbol`. Its kernels keep their parameters.
/// Throws InputError for text that is not PTX.
std::string add_counting(std::string_view ptx);

} // namespace gputune
