#pragma once

// Builds that can launch a range of their blocks, and requests that send a job through streams.

#include "profiler/client/executor.hpp"
#include "profiler/job/bound_job.hpp"

namespace gputune {

/// The axis that `per_block` speaks of. Throws InputError, with `purpose` in it, unless the variant is one launch.
std::size_t cut_axis(const BoundJob& job, const Variant& variant, std::string_view purpose);

/// Turns a compiled variant into its sliced build. Returns why there is none, if there is none.
std::optional<Fault> make_sliced(Executor& executor, Variant& variant, double* compile_ms = nullptr,
                                 const std::stop_token& stop = {});

/// Whether the data can only be streamed through the device, so that no reference can run there.
bool outgrows_device(const Variant& variant, const DeviceInfo& device);

/// For a job with `streams:`, makes a prepared request time the whole pipeline. Any other is left as it is.
std::optional<Fault> add_streams(Executor& executor, MeasureRequest& request, const BoundJob& job, const Config& config,
                                 double* compile_ms = nullptr, const std::stop_token& stop = {});

/// What to add to the reason of a crash or a wrong result that only a run in parts has.
constexpr const char* slicing_hint = "check that `per_block` and `halo` cover all that a block reads and writes";

} // namespace gputune
