#pragma once

#include "tuner/engine/profile/job_profile.hpp"
#include "tuner/engine/profile/program_profile.hpp"

namespace gputune {

/// "4096x2", without trailing axes of length 1.
std::string extent_text(const Extent& extent);
/// "2.85 TB/s"
std::string rate_text(double per_second, std::string_view unit);
/// Labelled lines on the launch, resources, verdict, roofline and advice.
std::string kernel_text(const KernelProfile& kernel);

std::string job_text(const JobProfile& profile);
/// "kernels" holds the kernels of all cases, and "cases" the other per-case fields.
Json job_json(const DeviceInfo& device, const std::vector<JobProfile>& profiles);

/// What went wrong or is missing, a sentence each.
std::vector<std::string> remarks_on(const ProgramProfile& profile);
std::string program_text(const ProgramProfile& profile, std::size_t most_kernels);
Json program_json(const ProgramProfile& profile);

} // namespace gputune
