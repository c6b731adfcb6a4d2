#pragma once

#include "tool/init/translator.hpp"

namespace gputune {

/// Adds a parameter with values around `usual`, unless the draft already has it.
DraftParameter& add_parameter(Draft& draft, const std::string& name, std::int64_t usual, const std::string& comment);

/// Adds parameters for macros guarded by #ifndef, and for macros that the kernels use but nothing defines.
void add_macro_parameters(Draft& draft, const Outline& outline, const std::vector<const KernelOutline*>& kernels);

/// Turns a template's numbers into parameters, fixes its types, and returns the kernel's name as written in a job.
std::string instantiate(Draft& draft, Translator& translator, const KernelOutline& kernel, const HostLaunch* launch);

/// Sets the block, grid and shared memory from the host code, or else guesses them from the kernel's body.
void draft_launch(Draft& draft, DraftStep& step, Translator& translator, const KernelOutline& kernel,
                  const HostLaunch* launch);

} // namespace gputune
