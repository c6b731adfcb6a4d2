#pragma once

// Most results are close enough to pass with no more ado. The rounding of a computation is measured, which takes a
// dozen runs, only when a result is not. The parent keeps the answer, so it outlives a worker.

#include "profiler/client/executor.hpp"

namespace gputune {

using Roundings = RoundingRequest::Answer;

/// Nothing if the variant fails on inputs that are moved a little, or has no room to run.
std::optional<Roundings> measure_rounding(Executor& executor, const RoundingRequest& request,
                                          const std::stop_token& stop = {});

void apply_rounding(Buffer& output, const Roundings& roundings);
void apply_rounding(Variant& variant, const Roundings& roundings);
void apply_rounding(MeasureRequest& request, const Roundings& roundings);

/// Runs the request. If the result may be wrong only by rounding, applies what `measure` gives, if anything, and runs
/// it again.
Reply run_allowing_for_rounding(Executor& executor, MeasureRequest& request,
                                const std::function<std::optional<Roundings>()>& measure,
                                const std::stop_token& stop = {});

} // namespace gputune
