#pragma once

// A workload, once its jobs are compiled and verified. Tasks are listed after all that they wait for.

#include "profiler/device/variant.hpp"

namespace gputune {

/// A buffer whose initial contents are an earlier task's output. Both are named as in their jobs.
struct Handover {
    std::string buffer;
    std::size_t from_task = 0;
    std::string from_buffer;
};

struct WorkloadTask {
    std::string name;
    std::size_t count = 1; ///< The number of independent copies.
    std::vector<std::size_t> after;
    std::vector<Handover> handovers;
};

inline std::size_t index_of_buffer(const Variant& variant, const std::string& name) {
    std::size_t index = 0;
    while (variant.buffers.at(index).name != name) {
        ++index;
    }
    return index;
}

} // namespace gputune
