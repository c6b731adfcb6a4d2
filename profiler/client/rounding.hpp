#pragma once

// Most results pass with the default tolerance. Rounding error takes a dozen runs to measure, so it is measured only
// when a result does not pass. The parent keeps the measurement, so it survives a worker restart.

#include "profiler/client/executor.hpp"

namespace gputune {

using Roundings = RoundingRequest::Answer;

/// Returns nothing if the variant fails on slightly perturbed inputs, or runs out of memory.
std::optional<Roundings> measure_rounding(Executor& executor, const RoundingRequest& request,
                                          const std::stop_token& stop = {});

void apply_rounding(Buffer& output, const Roundings& roundings);
void apply_rounding(Variant& variant, const Roundings& roundings);
void apply_rounding(MeasureRequest& request, const Roundings& roundings);

/// Runs the request. If a mismatch may be only rounding, applies the result of `measure`, if any, and runs it again.
Reply run_allowing_for_rounding(Executor& executor, MeasureRequest& request,
                                const std::function<std::optional<Roundings>()>& measure,
                                const std::stop_token& stop = {});

} // namespace gputune
