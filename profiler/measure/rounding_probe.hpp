#pragma once

#include "profiler/measure/expectations.hpp"

namespace gputune {

/// Measures what rounding can do to each output that is judged by it: how far each element moves when the inputs move,
/// and how much noise the variant's own arithmetic adds. It takes about a dozen runs. `is_own_reference` says that
/// outputs with no `expect` are compared with this very variant's.
RoundingRequest::Answer measure_rounding(Staged& staged, Watch& watch, const Expectations& expectations,
                                         bool is_own_reference);

} // namespace gputune
