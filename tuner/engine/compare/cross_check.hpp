#pragma once

// What ties a compiled variant to the baseline's. An edit that breaks a kernel can also break what would catch it.

#include "profiler/job/bound_job.hpp"
#include "profiler/protocol/messages.hpp"

namespace gputune::gate {

struct CrossCheck {
    MeasureRequest request;
    RoundingRequest baselines_rounding;
    bool uses_baselines_output = false;
    bool changes_the_check = false; ///< The edit gives some output another tolerance or kind of check.
};

struct Trust {
    bool in_reference_kernel = false; ///< The edit cannot have broken it along with the kernel.
    bool doubts_rounding = false;     ///< The edit may have widened its allowance by making the default less precise.
};

/// Verifies `now` once more, with the baseline's tolerances, kinds of check and rounding. An output with nothing else
/// that can be trusted is compared with the baseline's. Nothing if that would only repeat what `now` has passed.
std::optional<CrossCheck> cross_check(const MeasureRequest& now, const MeasureRequest& before, Trust trust);

/// Names a buffer that the baseline verified and nothing verifies now, if there is one.
std::optional<std::string> dropped_buffer(const Variant& now, const Variant& before);
/// Names a buffer whose size shows the two to solve different problems, if there is one. `job` is that of `now`.
std::optional<std::string> resized_buffer(const BoundJob& job, const Variant& now, const Variant& before);

bool same_code(const Variant& a, const Variant& b);
/// The buffers that both have, and that start with other contents.
std::vector<std::string> changed_inputs(const Variant& now, const Variant& before);

} // namespace gputune::gate
