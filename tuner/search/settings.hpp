#pragma once

#include "tuner/search/search.hpp"

namespace gputune {

/// The constants of the search. Only benchmarks change them, to show what each is worth.
struct SearchSettings {
    // The bound, in units of the rank score that the model fits.
    double exploration = 2.5; ///< Standard deviations.
    double thrift = 0.5;      ///< What a trial loses by costing e times as much.
    double random_starts = 3;

    // Where the model's weights start: the inverse squares of length scales.
    double value_weight = 0.4;
    double derived_weight = 0.06;
    double differs_weight = 0.02;
    double weight_spread = 1; ///< Of the weights' logarithms.
    double noise = 0.02;

    // What is believed before the first trial.
    double power_of_two_bonus = 0.3;
    double block_size_bonus = 0.3;
    double history_trust = 0.7;
    double history_doubt = 0.25; ///< The variance of that trust.

    // Launches, as shares of the time that compiling takes.
    double probe_share = 0.05;
    double confirm_share = 0.1;

    double patience = 1.25; ///< Trials without a gain, for each square root of the space's size.
};

SearchResult search(const Space& space, Evaluator& evaluator, const SearchProblem& problem,
                    const SearchOptions& options, const TrialListener& listener, const SearchSettings& settings);

} // namespace gputune
