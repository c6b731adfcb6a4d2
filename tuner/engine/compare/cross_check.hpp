#pragma once

// Verifies a compiled variant against the baseline's, since an edit that breaks a kernel can also break its check.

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
    bool in_reference_kernel = false; ///< The edit cannot have broken the reference kernel too.
    bool doubts_rounding = false;     ///< The edit may have widened the tolerance by making the default less precise.
};

/// A request to verify `now` with the baseline's tolerances, kinds of check and rounding. An output with no other
/// trusted reference is compared with the baseline's. Returns nothing if `now` has already passed the same check.
std::optional<CrossCheck> cross_check(const MeasureRequest& now, const MeasureRequest& before, Trust trust);

/// Names a buffer that the baseline verified and nothing verifies now, if there is one.
std::optional<std::string> dropped_buffer(const Variant& now, const Variant& before);
/// Names a buffer whose size shows that the two solve different problems, if any. `job` belongs to `now`.
std::optional<std::string> resized_buffer(const BoundJob& job, const Variant& now, const Variant& before);

bool same_code(const Variant& a, const Variant& b);
/// The buffers that both versions have, but with different initial contents.
std::vector<std::string> changed_inputs(const Variant& now, const Variant& before);

} // namespace gputune::gate
