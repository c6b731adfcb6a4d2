#pragma once

// A workload's file: jobs with sizes, counts and dependencies.

#include "profiler/job/job.hpp"
#include "profiler/job/read/yaml_tree.hpp"
#include "tuner/schedule/task.hpp"

namespace gputune {

struct TaskSpec : WorkloadTask {
    std::string place;
    std::shared_ptr<const Job> job; ///< Tasks with the same file and `set` share one.
    std::size_t case_index = 0;
    std::vector<std::string> devices; ///< Those that it may run on; empty for any.
    bool may_slice = true;
};

struct Workload {
    std::string name;
    std::vector<std::string> devices; ///< Used when --device is not given.
    std::vector<TaskSpec> tasks;      ///< In dependency order, and otherwise in file order.
};

/// Reads the workload and its jobs. Each of `sets` applies to every job that has its name. Throws InputError, with the
/// line and a fix, for a cycle, an unknown task or job, and tasks that could race on a shared buffer.
Workload load_workload(const fs::path& path, const std::vector<std::string>& sets);

struct TaskNode {
    const YamlNode* node = nullptr;
    TaskSpec spec;
};

/// Gives the tasks distinct names, puts them in order by `after`, and follows `reads` and `writes` to their handovers.
std::vector<TaskSpec> link_tasks(std::vector<TaskNode> tasks);

} // namespace gputune
