#pragma once

#include "tool/init/translator.hpp"

namespace gputune {

/// Adds a parameter, with values round its usual one, unless the draft has it already.
DraftParameter& add_parameter(Draft& draft, const std::string& name, std::int64_t usual, const std::string& comment);

/// The macros that #ifndef leaves open, and those that the kernels use and nothing defines.
void add_macro_parameters(Draft& draft, const Outline& outline, const std::vector<const KernelOutline*>& kernels);

/// Makes parameters of a template's numbers, fixes its types, and returns the kernel's name as a job spells it.
std::string instantiate(Draft& draft, Translator& translator, const KernelOutline& kernel, const HostLaunch* launch);

/// Sets the block, grid and shared memory: as the host code has them, or else by what the kernel's body suggests.
void draft_launch(Draft& draft, DraftStep& step, Translator& translator, const KernelOutline& kernel,
                  const HostLaunch* launch);

} // namespace gputune
