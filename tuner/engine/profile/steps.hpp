#pragma once

// What a job's description says about its launches, before any has run.

#include "profiler/classify/diagnosis.hpp"
#include "tuner/engine/job_case.hpp"

namespace gputune {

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

} // namespace gputune
