#pragma once

// Checks on a variant that need no launch.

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

/// Hashes a compiled variant's machine code, launches, data and expected outputs.
Hash identity_of(const Variant& variant);

/// Describes each step of a compiled variant, without times.
std::vector<StepFacts> describe_steps(const Variant& variant, const DeviceInfo& device);

/// The variant must be compiled.
const CompiledKernel& kernel_of(const Variant& variant, const Launch& launch);

/// Sets Buffer::terms in each output, from how many inputs, threads and launches there are for each of its elements.
void count_terms(Variant& variant);

} // namespace gputune
