#pragma once

// The limits of a job in either format. docs/jobs.md lists them.

#include <cstddef>

namespace gputune::job_limits {

constexpr std::size_t file_bytes = std::size_t{256} << 10U;
constexpr std::size_t names = 256; ///< Per kind: constants, parameters, cases and buffers.
constexpr std::size_t argument_parts = 10'000;
constexpr std::size_t parameter_values = 65'535;
constexpr std::size_t listed_numbers = file_bytes / 2; ///< Per fill or expectation: the most that a file can list.

} // namespace gputune::job_limits
