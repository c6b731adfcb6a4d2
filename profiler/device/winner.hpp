#pragma once

#include "profiler/base/statistics.hpp"
#include "profiler/device/trial.hpp"

namespace gputune {

/// One case of one version of a job, on one device. Trials are reused only where `job`, `fingerprint`, `constants`
/// and the device match; the rest relates a context to others.
struct Context {
    std::string job;       ///< Its name, which links history across edits. For a replay, the recording's kernel.
    std::string case_name; ///< Empty in a job without `cases:`.
    Hash fingerprint;
    Hash source; ///< Of the sources and headers alone, which tells another size from an edit. Empty for a replay.
    Config constants;
    std::vector<std::string> kernels; ///< As the job spells them, before parameters are substituted.
    DeviceInfo device;
    /// Stores and locks from before 0.3.0 hold hashes in which comments and layout count. These are for finding those.
    Hash verbatim_fingerprint;
    Hash verbatim_source;
};

/// A configuration that works, as a race measured it.
struct Candidate {
    Config config;
    Interval time_ms;
    double score = 0;
    std::size_t samples = 0;         ///< How many launches the figures rest on.
    std::vector<StepFacts> steps;    ///< Its launches. Empty in a replay.
    std::optional<Interval> speedup; ///< The default's score over its own, if they raced each other.
};

/// How well a winner answers a question, from the best to the worst. Only `exact` has been verified.
enum class Match : std::uint8_t { exact, other_size, other_device, stale };

constexpr std::string_view name_of(Match match) {
    constexpr std::array<std::string_view, 4> names = {"exact", "other_size", "other_device", "stale"};
    return names.at(static_cast<std::size_t>(match));
}

/// The result of a search, in the one form in which it is found, stored, locked and handed out.
struct Winner : Candidate {
    std::optional<Config> default_config; ///< What it raced against.
    std::optional<double> default_ms;     ///< Nothing when the default failed.
    std::vector<Candidate> ties;          ///< Those that the race could not tell from it.

    // The rest is known once it has been stored.
    Context context;
    std::vector<Parameter> searched;   ///< The values that it competed with.
    std::optional<Config> job_default; ///< The default in the job's file then, which --set does not change.
    std::string commit;
    std::string ended;            ///< When, in UTC.
    bool weakly_verified = false; ///< By a version before 0.2.0, and by no later one.
    Match match = Match::exact;   ///< Set by the rule that hands it out.
};

} // namespace gputune
