#pragma once

#include "tuner/search/rows.hpp"

namespace gputune::searching {

/// The parameters whose product is probably the block's size, for a recording, which holds no launches. Empty when
/// that is not clear from a sample of the valid rows.
std::vector<std::size_t> guess_block_parameters(const Space& space, const std::vector<Row>& sample);

} // namespace gputune::searching
