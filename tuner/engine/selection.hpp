#pragma once

// Applies the rule of select/ for a command that has the job, and keeps the store and the lock file up to date with
// what that command learns.

#include "tuner/engine/job_case.hpp"
#include "tuner/engine/select/lock_file.hpp"

namespace gputune {

/// What the store hands out for the case. Unless the job is of an earlier revision, it is first recorded as it is now.
std::optional<Winner> choose_from_store(const JobCase& job_case, const Environment& environment,
                                        bool is_current = true);

/// The winner that stands in this very context, even if its values or its default have left the job.
std::optional<Winner> latest_winner(const Store& store, const Context& context);

/// The case as the job's file has it at that size, without --set. Nothing if the job cannot take that size.
std::optional<JobCase> case_as_written(const Job& job, const Context& size_and_device);

/// A hash of the job's file and of each source, as FileChecker reads them.
Config hashes_of_files(const JobCase& job_case);

/// Tells the store what the job's file now says of each size and device that was tuned, so that libgputune and `report`
/// answer as `best` does.
void record_job(const JobCase& job_case, const Store& store, const Environment& environment);

/// Where the configuration that failed is a winner of this very case, the failure is stored, and a wrong one is marked
/// in the lock file.
void record_failure(const JobCase& job_case, const Trial& trial, const Environment& environment);
/// Only the second half of that, for a search, which stores its own trials.
void withdraw_from_lock(const JobCase& job_case, const Trial& trial, const Environment& environment);

/// The same for a worker's answer, if that is a wrong result or a crash of the configuration itself.
void record_fault(const JobCase& job_case, const Config& config, const Fault& fault, const Environment& environment);

/// Runs a request that the case's verifier prepared. A failure is recorded, and thrown as a NegativeAnswer.
Measurement measure_verified(const JobCase& job_case, Executor& executor, const Config& config, MeasureRequest& request,
                             const Environment& environment);

} // namespace gputune
