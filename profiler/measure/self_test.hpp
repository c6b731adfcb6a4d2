#pragma once

// Tests of the expectations themselves. Passing against one that a broken kernel could also meet would prove nothing.

#include "profiler/measure/expectations.hpp"

namespace gputune {

/// Refuses an expectation that a kernel would meet by doing nothing or by writing zeros. That is an InputError where
/// the job's `expect` or `tolerance` is at fault, and else a KernelFailure of the reference.
void refuse_idle_kernels(Comparer& device, const Buffer& buffer, const Expected& expected);

/// The same for every output. It also refuses a reference that sets nothing, or whose grid ends too soon.
void require_discriminating(const Staged& staged, const Expectations& expectations, bool is_own_reference);

/// Refuses a reference's output that has a NaN, or that differs from what its first run gave.
void require_repeatable(Comparer& device, const Buffer& buffer, const std::byte* second_run, const Expected& first_run);

} // namespace gputune
