#pragma once

#include <map>
#include <string>

namespace gputune {

/// The hardware counters of one launch.
struct CounterReading {
    std::map<std::string, double> values; ///< By NVIDIA's names for the metrics; see metrics.hpp.
    std::string missing;                  ///< With no values: why, and how to get them.
};

} // namespace gputune
