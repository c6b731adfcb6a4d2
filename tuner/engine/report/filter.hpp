#pragma once

#include "db/context.hpp"
#include "db/plans.hpp"

namespace gputune {

/// Selects the part of the store to report on. An empty member matches everything.
struct ReportFilter {
    std::string job;    ///< The name of a job, kernel, program or workload.
    std::string device; ///< A kind, as in "cpu" or "cuda:0", or any part of a name, as in "h100".
    Config constants;

    [[nodiscard]] bool passes(const Context& context) const;
    [[nodiscard]] bool passes(const PlanRecord& plan) const;
    [[nodiscard]] bool empty() const { return job.empty() && device.empty() && constants.empty(); }
};

/// `wanted` has the same form as ReportFilter::device.
bool device_passes(const DeviceInfo& device, std::string_view wanted);

/// The case, or else all of the constants.
std::string size_label(const Context& context);
/// "saxpy (N=1000) on NVIDIA H100"
std::string context_label(const Context& context);

} // namespace gputune
