#pragma once

#include "tool/schedule/devices.hpp"
#include "tuner/schedule/timeline.hpp"

#include <nlohmann/json.hpp>

namespace gputune {

/// What one run of a job or workload has to show.
struct Outcome {
    std::string title;
    std::string text;
    Json json;
    Timeline timeline;
    /// Of a job: the buffers that it writes, each with its contents as `initial`.
    std::vector<Buffer> outputs;
    std::string failure; ///< Why the job is wrong or cannot run, if so.
};

} // namespace gputune
