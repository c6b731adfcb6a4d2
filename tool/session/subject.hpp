#pragma once

#include "db/context.hpp"
#include "profiler/base/config_json.hpp"
#include "profiler/client/station.hpp"
#include "profiler/job/resolver.hpp"
#include "tool/common_options.hpp"
#include "tuner/space/space.hpp"

namespace gputune {

/// One case of a job on one device, as every command must see it if they are to agree on what the store holds.
/// Making one reads the sources, and no data. Throws NegativeAnswer if no configuration passes the constraints.
struct Subject {
    Subject(const BoundJob& job, const DeviceInfo& device);

    Resolver resolver;
    Space space; ///< With the device's own parameters.
    /// Sets every parameter of the space. It passes the constraints, but its values need not be in their lists.
    Config default_config;
    /// Whether the job's `default` breaks a constraint at this size, so that the first valid configuration stands in.
    bool default_replaced = false;
    Context context;

    /// For an Examiner: the default, then the first few of the space.
    [[nodiscard]] std::vector<Config> defaults() const;
    /// "matmul", or "matmul (N=1024)" for one of several cases.
    [[nodiscard]] std::string title() const;
};

/// A job's space on a device, which needs no source.
Space space_of(const BoundJob& job, const DeviceInfo& device);

/// Starts the device that --device names, catches Ctrl-C from now on, and tells the user what the device lacks.
std::unique_ptr<Station> open_chosen_station(const CommonOptions& options);

/// Of the repository that holds the file, with "+" after it when files have changed. Empty outside git.
std::string git_commit_of(const fs::path& file);

Json device_to_json(const DeviceInfo& device);

} // namespace gputune
