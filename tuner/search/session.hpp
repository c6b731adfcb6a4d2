#pragma once

#include "tuner/search/observations.hpp"
#include "tuner/search/search.hpp"

namespace gputune::searching {

/// A finished visit that has been added to the observations.
struct Outcome {
    Trial trial;
    std::size_t entry = 0;
    bool first_visit = false;
};

/// Connects the search to the evaluator and the listener, and records the results in the observations.
class Session {
public:
    Session(const Space& space, Evaluator& evaluator, const SearchProblem& problem, const SearchOptions& options,
            const TrialListener& listener);

    /// `visit.config` is set from the entry.
    void submit(std::size_t entry, Visit visit);
    Outcome collect();
    /// Records a trial from an earlier run.
    Outcome reuse(const Trial& trial);
    void cancel();
    void announce(const Outcome& outcome, Phase phase, std::optional<std::size_t> leading_arm, double fraction);

    [[nodiscard]] bool races_all() const { return races_all_; }
    [[nodiscard]] std::size_t pending() const { return pending_; }
    [[nodiscard]] std::size_t capacity() const;
    [[nodiscard]] double elapsed_ms() const { return evaluator_.elapsed_ms(); }
    /// Infinite without a budget.
    [[nodiscard]] double remaining_ms() const;
    [[nodiscard]] Observations& observations() { return observations_; }
    [[nodiscard]] const Observations& observations() const { return observations_; }

    /// The entries of the default and of the earlier winner.
    [[nodiscard]] std::optional<std::size_t> baseline() const { return baseline_; }
    [[nodiscard]] std::optional<std::size_t> incumbent() const { return incumbent_; }

private:
    Outcome enter(Trial trial);

    Evaluator& evaluator_;
    const SearchOptions& options_;
    const TrialListener& listener_;
    Observations observations_;
    std::optional<std::size_t> baseline_;
    std::optional<std::size_t> incumbent_;
    std::size_t pending_ = 0;
    double fraction_ = 0;
    bool races_all_;
};

} // namespace gputune::searching
