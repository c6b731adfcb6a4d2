#pragma once

// The plain run of a job, which every run in parts or in company is verified against.

#include "profiler/client/rounding.hpp"

namespace gputune {

/// Runs the variant once, and makes what it leaves in each buffer that buffer's `expected`.
void expect_unsliced_outputs(Executor& executor, Variant& variant);

/// The same for another device's build of the job, with no run.
void expect_same_outputs(Variant& variant, const Variant& run);

/// After either of those.
inline bool is_written(const Buffer& buffer) {
    return !buffer.initial || buffer.expected.id() != buffer.initial.id();
}

/// As `measure_rounding`, for a variant whose `expected` came from a run.
std::optional<Roundings> measure_unsliced_rounding(Executor& executor, Variant variant);

/// Why these contents are not what their buffers expect, by the same rules as on a device. `measure` is called only if
/// rounding may be the cause.
std::optional<std::string> find_unsliced_mismatch(const std::vector<std::pair<Buffer, Blob>>& results,
                                                  const std::function<std::optional<Roundings>()>& measure);

/// A device's answer, or why it gave none: a fault of the kernel, a dead worker, or a lost executor.
std::variant<Reply, std::string> reply_or_reason(Executor& executor, const Request& request);

} // namespace gputune
