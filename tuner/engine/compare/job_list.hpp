#pragma once

// Finds the jobs that a command line names, and their baseline versions.

#include "profiler/job/job.hpp"
#include "tuner/engine/compare/revision.hpp"

namespace gputune::gate {

/// Only such files are read when a folder is searched.
bool has_ending_of_a_job(const fs::path& file);

/// Whether a file was meant as a job, even if it has a misspelt or missing key or bad syntax. `check` must report such
/// a file and not skip it. The path is absolute.
bool is_meant_as_a_job(const fs::path& file, const Locator& locate = in_place);

/// A job with no `now` has vanished. One with neither `before` nor `baseline_error` is new.
struct JobVersions {
    fs::path path;
    std::optional<Job> now;
    std::optional<Job> before;
    std::string baseline_error; ///< Why the baseline's file could not be read.
};

/// An unreadable job found in a folder. It fails the check, and the other jobs are still checked.
struct FaultyJob {
    fs::path path;
    std::string reason;
};

struct JobList {
    std::vector<JobVersions> jobs;
    std::vector<FaultyJob> faulty;
};

/// Normalises a path like a Job's: absolute, with its folder's links resolved. Throws InputError for an empty word.
fs::path whole_path(const fs::path& word);

/// `words` are job files, and folders that are searched recursively. `baseline` may be null, and must outlive the jobs.
/// Throws InputError for a file among `words` that is invalid in the working tree, or is in neither version.
JobList list_jobs(const std::vector<std::string>& words, const std::vector<std::string>& sets,
                  const Locator& working_tree, Revision* baseline);

} // namespace gputune::gate
