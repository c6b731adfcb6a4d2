#pragma once

// Plans which device runs each task, and in what order, from predicted times. It runs nothing.

#include <cstddef>
#include <span>
#include <vector>

namespace gputune {

/// Copies of one task.
struct TaskGroup {
    std::size_t count = 1;
    std::vector<double> cost_ms;    ///< Per device, with transfers. Infinite where it cannot run; one must be finite.
    std::vector<std::size_t> after; ///< Earlier groups, all of whose copies must have ended.
    double ready_ms = 0;
};

struct PlacementProblem {
    std::vector<TaskGroup> groups;
    std::vector<double> free_ms; ///< When each device can start.
};

struct PlacedTask {
    std::size_t group = 0;
    std::size_t device = 0;
    double start_ms = 0;
};

/// Each device runs its tasks in the listed order, which respects their dependencies.
struct Placement {
    std::vector<PlacedTask> tasks;
    double end_ms = 0;
};

/// The best of several greedy plans and of `earlier`, improved by a local search for about `search_ms`, which is
/// counted in steps and not by a clock, so that equal problems get equal plans.
Placement place_tasks(const PlacementProblem& problem, double search_ms, std::span<const PlacedTask> earlier = {});

/// The baselines. A task that cannot run on `device` goes to its fastest.
Placement place_all_on(const PlacementProblem& problem, std::size_t device);
Placement place_each_on_its_fastest(const PlacementProblem& problem);

} // namespace gputune
