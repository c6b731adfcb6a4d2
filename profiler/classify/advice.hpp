#pragma once

#include "profiler/classify/diagnosis.hpp"

namespace gputune {

/// One or two sentences, each with the figure that prompts it and, where the job has one, the parameter to try.
std::vector<std::string> advise(const StepFacts& facts, const Diagnosis& diagnosis, const DeviceInfo& device,
                                const Knobs& knobs);

} // namespace gputune
