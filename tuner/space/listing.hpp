#pragma once

#include "tuner/space/component.hpp"

#include <deque>

namespace gputune {

/// The `count` rows of the product of complete components, end to end, in lexicographic order. Their parameters may
/// interleave. A parameter that is in none of them has index 0.
std::vector<ValueIndex> list_rows(const std::deque<Component>& components, std::size_t width, std::size_t count);

} // namespace gputune
