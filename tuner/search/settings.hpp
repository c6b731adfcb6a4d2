#pragma once

#include "tuner/search/search.hpp"

namespace gputune {

/// The constants of the search. Only benchmarks change them, to show what each is worth.
struct SearchSettings {
    // The bound, in units of the rank score that the model fits, which has a deviation of about 1.
    double exploration = 2.5;      ///< Standard deviations.
    double pool_exploration = 0.1; ///< The share added per e-fold increase in compilers.
    double cost_weight = 0.55;     ///< The penalty per e-fold increase in a trial's cost.
    double flatness = 0.3;         ///< The rank score's shape: near 0 it is the log rank, and at 1 the rank.

    // A cold search starts by maximising expected improvement per cost, instead of the bound.
    double opening = 20;            ///< Trials.
    double opening_deviation = 1.5; ///< Inflates the model's deviation in the opening, when it has little data.

    // The model's initial weights. Each is the inverse square of a length scale.
    double value_weight = 0.7;
    double derived_weight = 0.06;
    double differs_weight = 0.02;
    double weight_spread = 1; ///< The prior deviation of the log weights.
    double trend_variance = 0.3;
    double curve_variance = 0.05; ///< The prior variance of each quadratic term.
    double noise = 0.04;

    // Priors.
    double power_of_two_bonus = 0.65;
    double doubling_bonus = 1; ///< For the large end of a list that doubles, such as a tile or a vector's width.
    double block_size_bonus = 0.3;
    double spill_penalty = 1; ///< For needing e times the registers that a thread can have.

    double stall = 20; ///< Trials without a gain, after which every other step stays next to the leader.

    double history_trust = 0.6;
    double history_doubt = 0.8; ///< The variance of that trust.
    double history_span = 25;   ///< Trials until a history's weight halves and exploration is at full strength.

    // Launches, as shares of the time that compiling takes.
    double probe_share = 0.05;
    double confirm_share = 0.1;

    double patience = 1.25; ///< Trials without a gain, for each square root of the space's size.
};

SearchResult search(const Space& space, Evaluator& evaluator, const SearchProblem& problem,
                    const SearchOptions& options, const TrialListener& listener, const SearchSettings& settings);

} // namespace gputune
