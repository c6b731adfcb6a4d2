#pragma once

#include "profiler/job/job.hpp"

namespace gputune {

/// One case of a job on one device: its constants and the values of its parameters are known. Copies are cheap.
struct BoundJob {
    std::shared_ptr<const Job> job;
    std::string name;      ///< The same for every case.
    std::string case_name; ///< "M=64 N=1000": the constants that `cases:` sets. Empty in a job without any.
    DeviceKind device_kind = DeviceKind::cpu;
    Config constants;
    Scope scope;                         ///< The constants, and `device.sms` and the like.
    std::vector<Parameter> parameters;   ///< The job's own, without the device's.
    std::vector<Expression> constraints; ///< Over `scope` and the parameters.
    Config default_config;               ///< What `default:` gives: all of the parameters, some or none.
    bool tunes_streams = false;
    std::vector<NamedExpression> formulas; ///< The constants as the job writes them.
};

/// Throws InputError for no values, or too many.
Parameter bind_parameter(const ParameterSpec& spec, const Scope& scope);

/// `device.sms` and the like.
Scope device_scope(const DeviceInfo& device);

/// One for each case, in order; at least one. Reads no file. Without a device, DeviceInfo{} will do.
std::vector<BoundJob> bind_job(const Job& job, const DeviceInfo& device);

/// The job at the given size. Constants that are not given keep their own values.
BoundJob bind_at(const Job& job, const Config& constants, const DeviceInfo& device);

/// Constants may use each other in any order. Their values are added to the scope too.
Config evaluate_constants(const std::vector<NamedExpression>& constants, Scope& scope);

} // namespace gputune
