#pragma once

// Stored winners, and the data needed to match them without the job's file.

#include "db/tuning.hpp"

namespace gputune {

/// The context's winners, oldest first, except those that later gave wrong output or failed twice.
std::vector<Winner> stored_winners(const Store& store, const StoredContext& stored);

/// The reason, if a trial in the context and with the default of a winner from elsewhere found it wrong.
std::optional<std::string> why_wrong(const Store& store, const Winner& winner);

/// The latest winners of every version of this job, size and device, oldest first: one for each version and commit.
std::vector<Winner> winner_history(const Store& store, const StoredContext& stored, std::size_t most);

/// One version of a job's files, for one size on one device.
struct JobVersion {
    Config files; ///< Each file's hash by path, the job file first.
    Hash fingerprint;
    Hash source;
    std::string outline; ///< JSON.

    bool operator==(const JobVersion&) const = default;
};

/// The last few versions that commands recorded for the context's job, size and device, newest first.
std::vector<JobVersion> job_versions(const Store& store, RowId context);

struct SeenVersion {
    RowId stored = 0; ///< Any context of that size and device.
    Context context;  ///< The one that the files describe now.
    JobVersion version;
};

void save_job_versions(const Store& store, const std::vector<SeenVersion>& versions);

/// How well the stored context matches the wanted one. Winners are not considered.
Match match_of(const Context& stored, const Context& wanted);

/// A sort key for a stored context's distance from the wanted one: less is nearer. The same hardware counts first, then
/// the size, then the version of the source.
using ContextDistance = std::tuple<bool, bool, double, Match>;
ContextDistance context_distance(const Context& stored, const Context& wanted);

} // namespace gputune
