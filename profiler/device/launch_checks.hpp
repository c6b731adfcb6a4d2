#pragma once

// What can be known about a variant before it costs a launch.

#include "profiler/device/trial.hpp"
#include "profiler/device/variant.hpp"

namespace gputune {

/// Why the device cannot launch the variant, if it cannot. Programs that are not yet compiled are judged by their
/// grids, blocks and dynamic shared memory alone.
std::optional<std::string> broken_limit(const Variant& variant, const DeviceInfo& device);

std::optional<std::string> broken_launch_limit(const Launch& launch, const Resources& resources,
                                               const DeviceInfo& device);

/// These throw InputError where what the job gives does not fit what was compiled.
void check_arguments(const Variant& variant, const Launch& launch);
void check_symbols(const Program& program);

/// Of a compiled variant: its machine code, launches, data and truth.
Hash identity_of(const Variant& variant);

/// Of a compiled variant, with no times yet.
std::vector<StepFacts> describe_steps(const Variant& variant, const DeviceInfo& device);

/// Of a compiled variant.
const CompiledKernel& kernel_of(const Variant& variant, const Launch& launch);

/// Sets Buffer::terms in each output, from how many inputs, threads and launches there are for each of its elements.
void count_terms(Variant& variant);

} // namespace gputune
