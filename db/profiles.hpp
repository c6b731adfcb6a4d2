#pragma once

// What `profile` found, and the ceilings that it is judged against.

#include "db/context.hpp"
#include "db/store.hpp"

#include <map>

namespace gputune {

/// One kernel of a profile, and its point on the roofline where `flops` and `bytes` are both above zero.
struct KernelRecord {
    std::string name;
    std::string role; ///< "default" or "tuned" where the configuration is one of those, else empty.
    Config config;
    std::int64_t calls = 1;
    double time_ms = 0;  ///< The time of a typical launch.
    double total_ms = 0; ///< Summed over all calls.
    std::string verdict = "unknown";
    std::string evidence;
    double flops = 0;      ///< Per launch; 0 when unknown.
    double bytes = 0;      ///< Main memory traffic per launch; 0 when unknown.
    std::string precision; ///< The key of its roof in CeilingRecord::flops_per_second.
    std::vector<std::string> advice;
    std::string details = "{}"; ///< A JSON object: the kernel as `profile --json` prints it.
};

struct ProfileRecord {
    /// For a program, set only `job`, to the program's name, and `device`.
    Context context;
    std::vector<std::string> command; ///< Empty for a job.
    std::string commit;
    std::vector<KernelRecord> kernels;
    std::string created; ///< Set by the store.
};

void save_profile(const Store& store, const ProfileRecord& profile);

/// The latest version that was profiled of each job or program, size and device, newest first. A job has the latest
/// record of each kernel and role.
std::vector<ProfileRecord> current_profiles(const Store& store);

/// The latest record of each kernel and role in exactly this context. `kernels` is empty if there is none.
ProfileRecord stored_profile(const Store& store, const Context& context);

/// A device's measured peak rates.
struct CeilingRecord {
    std::map<std::string, double> bytes_per_second; ///< By level: "dram", "l2".
    std::map<std::string, double> flops_per_second; ///< By precision: "fp16", "fp32", "fp64", "tensor".
};

/// Replaces what was stored for this device, driver, compiler and timer.
void save_ceilings(const Store& store, const DeviceInfo& device, const CeilingRecord& ceilings);
std::optional<CeilingRecord> stored_ceilings(const Store& store, const DeviceInfo& device);

} // namespace gputune
