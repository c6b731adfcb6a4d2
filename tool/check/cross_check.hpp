#pragma once

// What ties a compiled variant to the baseline's. An edit that breaks a kernel can also break what would catch it.

#include "profiler/job/bound_job.hpp"
#include "profiler/protocol/messages.hpp"

namespace gputune::gate {

/// The request that holds each buffer with no `expect` to the baseline's output; nothing if there is no such buffer.
std::optional<MeasureRequest> cross_check(const Variant& now, const Variant& before);

/// Names a buffer that the baseline verified and nothing verifies now, if there is one.
std::optional<std::string> dropped_buffer(const Variant& now, const Variant& before);
/// Names a buffer whose size shows the two to solve different problems, if there is one. `job` is that of `now`.
std::optional<std::string> resized_buffer(const BoundJob& job, const Variant& now, const Variant& before);

bool same_code(const Variant& a, const Variant& b);
/// The buffers that both have, and that start with other contents.
std::vector<std::string> changed_inputs(const Variant& now, const Variant& before);

} // namespace gputune::gate
