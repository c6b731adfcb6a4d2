#pragma once

#include "tuner/engine/compare/pairing.hpp"

namespace gputune::gate {

/// Fills the compile cache on all cores, so that the serial comparisons need not wait for compilers.
void compile_ahead(const std::vector<Pair>& pairs, Executor& executor);

/// Verifies both versions, and times them in turn until it is clear whether the new one is slower.
CaseResult compare(const Pair& pair, Executor& executor, const Policy& policy, const Environment& environment);

} // namespace gputune::gate
