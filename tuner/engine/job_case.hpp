#pragma once

// Types shared by the whole engine. The engine returns structs, reports by callback, and never prints.

#include "profiler/client/verifier.hpp"
#include "tuner/engine/select/rule.hpp"
#include "tuner/space/space.hpp"

namespace gputune {

/// What a front end passes to every operation.
struct Environment {
    fs::path store;
    double launch_timeout_ms = 0;
    Notify notify = [](const std::string&) {};
};

/// One case of a job on one device. All commands build it the same way, so that they agree on what the store holds. The
/// constructor reads the sources but no data. Throws NegativeAnswer if no configuration passes the constraints.
struct JobCase {
    JobCase(const BoundJob& bound, const DeviceInfo& device);

    Resolver resolver;
    Space space; ///< Includes the device's parameters.
    /// Sets every parameter of the space, and passes the constraints.
    Config default_config;
    /// Whether the job's `default` breaks a constraint at this size, so that the first valid configuration replaces it.
    bool default_replaced = false;
    Context context;
    JobOutline outline;
    std::shared_ptr<Verifier> verifier;

    [[nodiscard]] const Job& job() const { return *resolver.job().job; }
    [[nodiscard]] Query query() const { return {context, outline}; }
    [[nodiscard]] std::string title() const { return title_of(context); }
    /// What the store records about a run, except the fields that the search adds.
    [[nodiscard]] RunSpec run_spec(const Environment& environment) const;
};

/// A job's space on a device, which needs no source.
Space space_of(const BoundJob& job, const DeviceInfo& device);

/// The commit of the repository that holds the file, followed by "+" if files have changed. Empty outside git.
std::string git_commit_of(const fs::path& file);

Json device_to_json(const DeviceInfo& device);

} // namespace gputune
