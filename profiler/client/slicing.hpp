#pragma once

// Builds that can launch a range of their blocks, and requests that send a job through streams.

#include "profiler/client/executor.hpp"
#include "profiler/job/bound_job.hpp"

namespace gputune {

/// The axis that `per_block` refers to. Throws InputError, mentioning `purpose`, unless the variant is one launch.
std::size_t cut_axis(const BoundJob& job, const Variant& variant, std::string_view purpose);

/// Turns a compiled variant into its sliced build. Returns the fault if that fails.
std::optional<Fault> make_sliced(Executor& executor, Variant& variant, double* compile_ms = nullptr,
                                 const std::stop_token& stop = {});

/// Whether the data can only be streamed through the device, so that no reference can run there.
bool outgrows_device(const Variant& variant, const DeviceInfo& device);

/// Makes a prepared request time the whole transfer pipeline. Does nothing unless the job has `streams:`.
std::optional<Fault> add_streams(Executor& executor, MeasureRequest& request, const BoundJob& job, const Config& config,
                                 double* compile_ms = nullptr, const std::stop_token& stop = {});

/// Appended to the reason for a crash or wrong result that occurs only in a sliced run.
constexpr const char* slicing_hint = "check that `per_block` and `halo` cover all that a block reads and writes";

} // namespace gputune
