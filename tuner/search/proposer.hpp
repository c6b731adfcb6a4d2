#pragma once

#include "tuner/search/observations.hpp"
#include "tuner/search/settings.hpp"

namespace gputune::searching {

/// Chooses what to try next, from the finished and pending trials in the observations.
class Proposer {
public:
    virtual ~Proposer() = default;
    /// Returns a valid row that is not yet in the observations, or nothing when none is left.
    virtual std::optional<Row> propose(const Observations& observations) = 0;
};

std::unique_ptr<Proposer> random_proposer(const Space& space, std::uint64_t seed);
/// Proposes rows in the space's order, if it has one.
std::unique_ptr<Proposer> exhaustive_proposer(const Space& space, std::uint64_t seed);
/// Proposes the row with the highest upper confidence bound, on a model of all trials so far.
std::unique_ptr<Proposer> model_proposer(const Space& space, const SearchProblem& problem,
                                         const SearchSettings& settings, std::size_t compilers, std::uint64_t seed);

} // namespace gputune::searching
