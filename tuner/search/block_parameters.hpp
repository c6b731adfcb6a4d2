#pragma once

#include "tuner/search/rows.hpp"
#include "tuner/search/search.hpp"

namespace gputune::searching {

/// The parameters that change the block that `problem.shape_of` gives, for some of a sample of valid rows.
std::vector<std::size_t> find_block_parameters(const Space& space, const std::vector<Row>& sample,
                                               const SearchProblem& problem);

/// The parameters whose product is probably the block's size, for a recording, which holds no launches. Empty when
/// that is not clear from a sample of the valid rows.
std::vector<std::size_t> guess_block_parameters(const Space& space, const std::vector<Row>& sample);

} // namespace gputune::searching
