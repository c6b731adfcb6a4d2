#pragma once

#include "db/profiles.hpp"
#include "db/tuning.hpp"
#include "tuner/search/search.hpp"
#include "tuner/space/space.hpp"

namespace gputune {

/// The identical devices that share one search.
struct Crew {
    std::vector<std::string> names; ///< In the order of Trial::device.
    std::string tag; ///< Tells its lines from those of searches on other devices; empty if there are none.
};

/// One search and all that came of it, for the output.
struct Tuning {
    struct Entry {
        Trial trial;
        Phase phase;
        std::optional<Config> leader;
        double elapsed_ms; ///< Since the command started, or on a recording's clock.
    };

    std::string title;
    Context context;
    Space space;
    std::optional<Config> default_config;
    Crew crew;
    std::vector<Entry> entries;
    SearchResult result;
    std::string truth; ///< What results were checked against; empty for a replay.
    std::vector<std::string> notes;
    /// What limits each kernel, before and after.
    std::vector<KernelRecord> default_verdicts;
    std::vector<KernelRecord> best_verdicts;
};

/// Searches with what the store knows, stores each trial before it is shown, and stores the winner.
/// `started_ms` is how long the command had run before the evaluator.
void run_search(Tuning& tuning, const Store& store, Evaluator& evaluator, SearchProblem problem,
                const SearchOptions& options, RunSpec spec, double started_ms);

/// The visit that last verified the winner. Null if there is none, as in a replay.
const Trial* verified_winner(const Tuning& tuning);

/// The last word on each configuration.
std::vector<const Trial*> latest_trials(const Tuning& tuning);

} // namespace gputune
