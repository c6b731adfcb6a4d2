#pragma once

// Finds the fastest correct configuration of a space in as little time as it can.

#include "profiler/device/evaluator.hpp"

#include "profiler/device/winner.hpp"
#include <functional>

namespace gputune {

class Space;

/// `ucb1` is the textbook bandit, which tries every configuration before it repeats one. It is there as a baseline.
enum class Strategy : std::uint8_t { ucb, random, exhaustive, ucb1 };

constexpr std::array<std::string_view, 4> strategy_names = {"ucb", "random", "exhaustive", "ucb1"};

/// With neither limit, `ucb` stops by itself and the other strategies try everything.
struct SearchOptions {
    Strategy strategy = Strategy::ucb;
    std::optional<std::size_t> trials; ///< Distinct configurations, including reused ones.
    std::optional<double> budget_ms;   ///< On the evaluator's clock, including the race.
    std::uint64_t seed = 1;
};

/// The trials of one related job: another size, device or version of the source. Only `config`, `status`, `score` and
/// `compile_ms` are read. Its parameters and values need not all be in the space.
using History = std::vector<Trial>;

struct LaunchShape {
    Extent grid{};
    Extent block{};
};

struct SearchProblem {
    /// What the user runs today. It is always timed, and need not be in the space.
    std::optional<Config> default_config;
    /// Every stored visit of exactly this job on this device, oldest first. Leave out those that should be retried.
    std::vector<Trial> earlier;
    /// It stays the winner unless another is shown to be faster.
    std::optional<Config> earlier_winner;
    /// The most closely related first. Each is weighted by how well it predicts the new trials.
    std::vector<History> histories;
    /// Updates `histories` for a search that runs alongside others. It is called a few times early in the search.
    std::function<std::vector<History>()> more_histories;
    /// The launch of a configuration, worked out without compiling; nothing where that fails. May be empty.
    std::function<std::optional<LaunchShape>(const Config&)> shape_of;
    /// Whether other programs can lengthen a launch, as on a CPU. If so, nothing is judged by a single launch.
    bool disturbed = false;
    int warp_size = 32;
    int multiprocessors = 0; ///< 0 when unknown.
    /// How many identical devices the evaluator has. Each one's bias is measured, and the race runs on the first.
    std::size_t devices = 1;
    /// Whether every configuration that works enters the race, and not only those that may win it.
    bool race_all = false;
};

enum class Phase : std::uint8_t { reuse, explore, race };

struct Progress {
    Phase phase = Phase::explore;
    std::optional<Config> leader; ///< The winner if the search ended now.
    double leader_time_ms = 0;
    std::size_t tried = 0; ///< Distinct configurations.
    double elapsed_ms = 0;
    double fraction = 0; ///< Estimated progress. It never decreases.
};

/// Called for each visit as it ends, in order. `Phase::reuse` marks the trials of SearchProblem::earlier, which need
/// no storing. What it throws ends the search.
using TrialListener = std::function<void(const Trial&, const Progress&)>;

enum class StopReason : std::uint8_t { converged, exhausted, trials, budget, nothing_works };

constexpr std::array<std::string_view, 5> stop_reason_names = {"converged", "exhausted", "trials", "budget",
                                                               "nothing_works"};

struct SearchResult {
    std::optional<Winner> best;        ///< The last leader. Nothing when no configuration works.
    std::optional<Candidate> baseline; ///< The default. Nothing when there is none, or it failed.
    std::vector<Candidate> ranking;    ///< The winner and up to nine runners-up, or all with `race_all`.
    bool kept_earlier_winner = false;  ///< Another measured a little faster, but within the noise.
    /// Each device's time divided by the first device's; nothing where that was not measured.
    std::vector<std::optional<double>> device_bias;
    StopReason stop = StopReason::converged;
    std::size_t tried = 0;
    double elapsed_ms = 0;  ///< On the evaluator's clock.
    double choosing_ms = 0; ///< Real time spent on the model.
};

/// Interrupted, and whatever else the evaluator or the listener throws, passes through.
SearchResult search(const Space& space, Evaluator& evaluator, const SearchProblem& problem,
                    const SearchOptions& options, const TrialListener& listener);

} // namespace gputune
