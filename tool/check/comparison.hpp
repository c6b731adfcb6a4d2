#pragma once

#include "tool/check/pairing.hpp"

namespace gputune::gate {

/// Fills the compile cache on all cores, so that the comparisons, which go one at a time, need not wait for compilers.
void compile_ahead(const std::vector<Pair>& pairs, Station& station);

/// Verifies both versions, and times them in turn until it is clear whether the new one is slower.
CaseResult compare(const Pair& pair, Station& station, const Policy& policy);

} // namespace gputune::gate
