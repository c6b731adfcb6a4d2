#pragma once

// What a job's description says about its launches, before any has run.

#include "profiler/classify/diagnosis.hpp"
#include "tuner/engine/job_case.hpp"

namespace gputune {

/// The launches of one kernel in one shape, as a repeated step makes them.
struct StepGroup {
    std::vector<std::size_t> launches;

    /// The first of several meets a cold cache, and the rest do not.
    [[nodiscard]] std::size_t typical() const { return launches.at(launches.size() / 2); }
};

std::vector<StepGroup> group_steps(const Variant& variant);

/// For each group, found by trying another value of each parameter and seeing what becomes of the launch.
std::vector<Knobs> find_knobs(const JobCase& job_case, const Config& config, const Variant& variant,
                              const std::vector<StepGroup>& groups);

/// With `buffer_bytes`, `job_bytes` and `follows_another` set.
EstimateInputs footprint_of(const Variant& variant, std::size_t launch);

} // namespace gputune
