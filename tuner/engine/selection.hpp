#pragma once

// Applies the rule of select/ for a command that has the job, and keeps the store and the lock file up to date with
// what that command learns.

#include "tuner/engine/job_case.hpp"
#include "tuner/engine/select/lock_file.hpp"

namespace gputune {

/// The store's winner for the case. First records the job's current version, unless the job is from an old revision.
std::optional<Winner> choose_from_store(const JobCase& job_case, const Environment& environment, bool is_current = true,
                                        std::string* why_not = nullptr);

/// Makes the store and the lock file agree on which locked winners have been found wrong, and returns those.
std::vector<Config> share_withdrawals(const JobCase& job_case, const Store& store, const Environment& environment);

/// The case as the job file defines it at that size, without --set. Nothing if the job cannot take that size.
std::optional<JobCase> case_as_written(const Job& job, const Context& size_and_device);

/// A hash of the job's file and of each source, as FileChecker reads them.
Config hashes_of_files(const JobCase& job_case);

/// Records the job's current state for each tuned size and device, so that libgputune and `report` agree with `best`.
void record_job(const JobCase& job_case, const Store& store, const Environment& environment);

/// If the failed configuration is a winner of exactly this case, stores the failure, and marks wrong output in the lock
/// file.
void record_failure(const JobCase& job_case, const Trial& trial, const Environment& environment);
/// Marks only the lock file. A search uses this, since it stores its own trials.
void withdraw_from_lock(const JobCase& job_case, const Trial& trial, const Environment& environment);

/// Like `record_failure`, for a worker's fault that is wrong output or a crash of the configuration itself.
void record_fault(const JobCase& job_case, const Config& config, const Fault& fault, const Environment& environment);

/// Runs a request that the case's verifier prepared. A failure is recorded, and thrown as a NegativeAnswer.
Measurement measure_verified(const JobCase& job_case, Executor& executor, const Config& config, MeasureRequest& request,
                             const Environment& environment);

} // namespace gputune
