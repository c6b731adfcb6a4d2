#pragma once

#include "profiler/job/read/yaml_tree.hpp"
#include "tuner/engine/run/workload.hpp"

namespace gputune {

struct TaskNode {
    const YamlNode* node = nullptr;
    TaskSpec spec;
};

/// Gives the tasks distinct names, puts them in order by `after`, and follows `reads` and `writes` to their handovers.
std::vector<TaskSpec> link_tasks(std::vector<TaskNode> tasks);

} // namespace gputune
