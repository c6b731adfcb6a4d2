#pragma once

#include "profiler/base/config.hpp"

namespace gputune {

struct TimedConfig {
    const Config* config = nullptr;
    double time_ms = 0;
};

struct Importance {
    std::string parameter;
    double share = 0; ///< Its share of the explained variance in log time. The shares sum to 1.
};

/// Largest first, without the parameters that never varied. A search visits good values together, so one parameter's
/// averages would take credit for another's; this fits all of their effects at once.
std::vector<Importance> parameter_importance(const std::vector<TimedConfig>& observations);

} // namespace gputune
