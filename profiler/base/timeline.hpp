#pragma once

#include <string>
#include <vector>

namespace gputune {

/// A measured span of time on a lane, which is a device or a stream.
struct Bar {
    std::string lane;
    std::string label;
    double start_ms = 0;
    double end_ms = 0;
};

using Timeline = std::vector<Bar>;

} // namespace gputune
