#pragma once

#include "tuner/search/observations.hpp"
#include "tuner/search/settings.hpp"

namespace gputune::searching {

/// Chooses what to try next. The observations tells it what has ended and what is pending.
class Proposer {
public:
    virtual ~Proposer() = default;
    /// A valid row that the observations does not hold. Nothing when none is left.
    virtual std::optional<Row> propose(const Observations& observations) = 0;
};

std::unique_ptr<Proposer> random_proposer(const Space& space, std::uint64_t seed);
/// In the space's own order, where it has one.
std::unique_ptr<Proposer> exhaustive_proposer(const Space& space, std::uint64_t seed);
/// The row of highest upper confidence bound, on a model of all trials so far.
std::unique_ptr<Proposer> model_proposer(const Space& space, const SearchProblem& problem,
                                         const SearchSettings& settings, std::size_t compilers, std::uint64_t seed);

} // namespace gputune::searching
