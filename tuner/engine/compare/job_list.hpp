#pragma once

// Which jobs a command line asks about, and what each was in the baseline.

#include "profiler/job/job.hpp"
#include "tuner/engine/compare/revision.hpp"

namespace gputune::gate {

/// A job with no `now` has vanished. One with neither `before` nor `baseline_error` is new.
struct JobVersions {
    fs::path path;
    std::optional<Job> now;
    std::optional<Job> before;
    std::string baseline_error; ///< Why the baseline's file could not be read.
};

/// A job that was found in a folder, and cannot be read. It fails the check, and the others are still checked.
struct FaultyJob {
    fs::path path;
    std::string reason;
};

struct JobList {
    std::vector<JobVersions> jobs;
    std::vector<FaultyJob> faulty;
};

/// As a Job's own path is spelt: absolute, with the links of its folder followed. Throws InputError for an empty word.
fs::path whole_path(const fs::path& word);

/// `words` are job files, and folders that are searched to any depth. `baseline` may be null. It must outlive the jobs.
/// Throws InputError for a file among `words` that is at fault in the working tree, or is in neither version.
JobList list_jobs(const std::vector<std::string>& words, const std::vector<std::string>& sets,
                  const Locator& working_tree, Revision* baseline);

} // namespace gputune::gate
