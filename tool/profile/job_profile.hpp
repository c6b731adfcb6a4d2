#pragma once

#include "profiler/client/examiner.hpp"
#include "tool/profile/kernel_profile.hpp"
#include "tool/session/subject.hpp"

namespace gputune {

/// One configuration of one case of a job.
struct JobProfile {
    std::string title;
    Context context;
    Config config;
    std::vector<double> samples_ms; ///< Of all steps together; none if the job was only compiled.
    std::string truth;              ///< What the output was verified against.
    /// In the order of their first launches. Launches of one kernel in one shape are one entry.
    std::vector<KernelProfile> kernels;
    std::vector<OutputCheck> checks;
    /// What the verdicts rest on. Each is empty, or has an entry for each kernel.
    std::vector<CounterReading> counters;
    std::vector<WorkCount> counts;
    Ceilings ceilings;
};

/// Profiles configurations on one device. It says once, on standard error, why counters are missing.
class JobProfiler {
public:
    /// GPUTUNE_COUNTERS=0 turns the counters off too.
    JobProfiler(Station& station, Store store, bool use_counters = true);

    /// Verifies, times, explains and stores. `role` is as in KernelRecord. Throws NegativeAnswer if the kernel fails.
    JobProfile profile(const Subject& subject, Examiner& examiner, const Config& config, const std::string& role);
    /// The same in brief, for `tune` and `schedule`, and with no launch at all where the store has it already.
    std::vector<KernelRecord> verdicts(const Subject& subject, Examiner& examiner, const Config& config,
                                       const std::string& role);
    /// Measures them again, in place of those in the store.
    void measure_ceilings();

private:
    JobProfile measure(const Subject& subject, Examiner& examiner, const Config& config, const Sampling& sampling);
    void save(const JobProfile& profile, const Subject& subject, const std::string& role) const;
    std::vector<CounterReading> read_counters(const Variant& variant, const std::vector<std::size_t>& steps);
    std::vector<WorkCount> count_work(Variant variant, const std::vector<std::size_t>& steps);
    const Ceilings& ceilings();

    Station& station_;
    Store store_;
    bool use_counters_;
    std::optional<Ceilings> ceilings_;
    bool measured_ceilings_ = false;
};

/// Resources and occupancy alone, from a station that may have no device. It needs no data.
JobProfile compile_profile(Station& station, const Subject& subject, const Config& config);

std::string job_text(const JobProfile& profile);
/// "kernels" has those of every case, and "cases" the rest.
Json job_json(const DeviceInfo& device, const std::vector<JobProfile>& profiles);

/// "memory (DRAM), 91% of the roof", with each kernel's name if there are several.
std::string verdicts_text(const std::vector<KernelRecord>& kernels);
/// A list of kernels as `profile --json` prints them.
Json verdicts_json(const std::vector<KernelRecord>& kernels);
/// Roofline::mix_intensity of all the kernels together; nothing where their work could not be counted.
std::optional<double> mix_intensity_of(const std::vector<KernelRecord>& kernels);

} // namespace gputune
