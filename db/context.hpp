#pragma once

#include "profiler/base/hash.hpp"
#include "profiler/device/device_info.hpp"

namespace gputune {

/// One case of one version of a job, on one device. Trials are reused only where `job`, `fingerprint` and the device
/// match; the rest relates a context to others.
struct Context {
    std::string job;       ///< Its name, which links history across edits. For a replay, the recording's kernel.
    std::string case_name; ///< Empty in a job without `cases:`.
    Hash fingerprint;
    Hash source; ///< Of the sources and headers alone, which tells another size from an edit. Empty for a replay.
    Config constants;
    std::vector<std::string> kernels; ///< As the job spells them, before parameters are substituted.
    DeviceInfo device;
};

/// Whether a time taken on one holds for the other: the same hardware, driver, compiler and timer.
bool same_setup(const DeviceInfo& a, const DeviceInfo& b);

/// How far apart two sets of constants are: the sum of their log ratios, and 0 only when they are equal.
double size_distance(const Config& a, const Config& b);

} // namespace gputune
