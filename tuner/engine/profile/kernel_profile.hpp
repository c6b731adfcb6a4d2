#pragma once

// One kernel as `profile` shows and stores it, whether it came from a job or from a program.

#include "db/profiles.hpp"
#include "profiler/base/config.hpp"
#include "profiler/classify/diagnosis.hpp"

namespace gputune {

struct KernelProfile {
    StepFacts facts; ///< `time_ms` is the median, and 0 for a kernel that was only compiled.
    std::uint64_t calls = 1;
    double total_ms = 0;
    std::vector<double> samples_ms;
    Diagnosis diagnosis;
};

/// Half of the distance between the quartiles, as a share of the median.
double spread_of(const std::vector<double>& samples_ms);
/// "counters" or "estimate"
std::string evidence_of(const Diagnosis& diagnosis);

Json kernel_json(const KernelProfile& kernel);
KernelRecord kernel_record(const KernelProfile& kernel);

} // namespace gputune
