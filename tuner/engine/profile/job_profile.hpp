#pragma once

#include "profiler/classify/diagnosis.hpp"
#include "tuner/engine/job_case.hpp"
#include "tuner/engine/profile/kernel_profile.hpp"

namespace gputune {

// What a job's description says about its launches, before any has run.

/// The launches of one kernel in one shape, as a repeated step makes them.
struct StepGroup {
    std::vector<std::size_t> launches;

    /// The middle launch, since only the first of several has a cold cache.
    [[nodiscard]] std::size_t typical() const { return launches.at(launches.size() / 2); }
};

std::vector<StepGroup> group_steps(const Variant& variant);

/// Finds each group's knobs by changing each parameter and seeing how the launch changes.
std::vector<Knobs> find_knobs(const JobCase& job_case, const Config& config, const Variant& variant,
                              const std::vector<StepGroup>& groups);

/// Sets `buffer_bytes`, `job_bytes` and `follows_another`.
EstimateInputs footprint_of(const Variant& variant, std::size_t launch);

/// The profile of one configuration of one case.
struct JobProfile {
    Context context;
    Config config;
    std::vector<double> samples_ms; ///< Totals over all steps; empty if the job was only compiled.
    std::string truth;              ///< What the output was verified against.
    /// In the order of their first launches. Launches of one kernel in one shape are one entry.
    std::vector<KernelProfile> kernels;
    std::vector<OutputCheck> checks;
    /// The evidence for the verdicts. Each vector is empty, or has an entry for each kernel.
    std::vector<CounterReading> counters;
    std::vector<WorkCount> counts;
    Ceilings ceilings;
};

/// Profiles configurations on one device. It says once why counters are missing.
class JobProfiler {
public:
    /// GPUTUNE_COUNTERS=0 turns the counters off too.
    JobProfiler(Executor& executor, Store store, Environment environment, bool use_counters = true);

    /// Verifies, times, explains and stores. `role` is as in KernelRecord. Throws NegativeAnswer if the kernel fails.
    JobProfile profile(const JobCase& job_case, const Config& config, const std::string& role);
    /// A shorter `profile` for `tune` and `schedule`. Launches nothing if the store already has the result.
    std::vector<KernelRecord> verdicts(const JobCase& job_case, const Config& config, const std::string& role);
    /// Measures the ceilings again, and replaces the stored ones.
    void measure_ceilings();

private:
    JobProfile measure(const JobCase& job_case, const Config& config, const Sampling& sampling);
    void save(const JobProfile& profile, const JobCase& job_case, const std::string& role) const;
    std::vector<CounterReading> read_counters(const Variant& variant, const std::vector<std::size_t>& steps);
    std::vector<WorkCount> count_work(Variant variant, const std::vector<std::size_t>& steps);
    const Ceilings& ceilings();

    Executor& executor_;
    Store store_;
    Environment environment_;
    bool use_counters_;
    std::optional<Ceilings> ceilings_;
    bool measured_ceilings_ = false;
};

struct ProfileRequest {
    bool best = false; ///< The stored winner, and not the default.
    bool use_counters = true;
    bool measure_ceilings = false;
};

/// Reports each case as it ends, so that a failure does not lose the earlier cases.
void profile_job(const Job& job, Executor& executor, const ProfileRequest& request, const Environment& environment,
                 const std::function<void(JobProfile)>& profiled);

/// Resources and occupancy alone, from an executor that may have no device. It needs no data.
void compile_job(const Job& job, Executor& executor, const std::function<void(JobProfile)>& compiled);

/// Roofline::mix_intensity of all the kernels together; nothing where their work could not be counted.
std::optional<double> mix_intensity_of(const std::vector<KernelRecord>& kernels);

} // namespace gputune
