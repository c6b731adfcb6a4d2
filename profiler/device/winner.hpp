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
    Hash source; ///< A hash of only the sources and headers, to tell a new size from an edit. Empty for a replay.
    Config constants;
    std::vector<std::string> kernels; ///< As the job spells them, before parameters are substituted.
    DeviceInfo device;
    /// Stores and locks from before 0.3.0 hashed comments and layout too. These hashes find such entries.
    Hash verbatim_fingerprint;
    Hash verbatim_source;
};

/// A configuration that works, as a race measured it.
struct Candidate {
    Config config;
    Interval time_ms;
    double score = 0;
    std::size_t samples = 0;         ///< The number of timed launches.
    std::vector<StepFacts> steps;    ///< Its launches. Empty in a replay.
    std::optional<Interval> speedup; ///< The default's score divided by this one's, if they raced.
};

/// How well a stored winner matches a query, from best to worst. Only `exact` has been verified.
enum class Match : std::uint8_t { exact, other_size, other_device, stale };

constexpr std::string_view name_of(Match match) {
    constexpr std::array<std::string_view, 4> names = {"exact", "other_size", "other_device", "stale"};
    return names.at(static_cast<std::size_t>(match));
}

/// The result of a search. The same type is used for searching, storing, locking and look-up.
struct Winner : Candidate {
    std::optional<Config> default_config; ///< The configuration that it raced against.
    std::optional<double> default_ms;     ///< Nothing when the default failed.
    std::vector<Candidate> ties;          ///< Candidates that the race could not separate from it.

    // The rest is known once it has been stored.
    Context context;
    std::vector<Parameter> searched;   ///< The values that it competed with.
    std::optional<Config> job_default; ///< The job file's default at that time, ignoring --set.
    std::string commit;
    std::string ended;            ///< The end time, in UTC.
    bool weakly_verified = false; ///< Verified only by a version before 0.2.0.
    Match match = Match::exact;   ///< Set by the look-up.
};

} // namespace gputune
