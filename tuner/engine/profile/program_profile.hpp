#pragma once

#include "profiler/trace/summary.hpp"
#include "tuner/engine/profile/kernel_profile.hpp"

namespace gputune {

struct ProgramRequest {
    std::vector<std::string> command;
    bool counters = false;
    std::string kernel_pattern; ///< Empty for every kernel.
    std::string timeline_path;  ///< Empty for none.
};

struct ProgramProfile {
    ProgramRequest request;
    int status = 0; ///< The exit status, as a shell reports it.
    double wall_ms = 0;
    trace::Summary summary;             ///< Only the kernels that match the pattern.
    std::vector<KernelProfile> kernels; ///< One for each kernel in `summary`.
    std::size_t unmatched = 0;
    double all_kernels_ms = 0; ///< Includes kernels that do not match.
};

/// Runs the program once, with the tracing library injected and with the caller's standard streams.
ProgramProfile profile_program(const ProgramRequest& request);

void save_program_profile(const Store& store, const ProgramProfile& profile);

} // namespace gputune
