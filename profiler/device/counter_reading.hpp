#pragma once

#include <map>
#include <string>

namespace gputune {

/// The hardware counters of one launch.
struct CounterReading {
    std::map<std::string, double> values; ///< Keyed by NVIDIA's metric names; see metrics.hpp.
    std::string missing;                  ///< If there are no values: why, and how to get them.
};

} // namespace gputune
