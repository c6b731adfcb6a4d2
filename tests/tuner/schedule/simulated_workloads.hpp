#pragma once

// Random workloads on made-up devices, and their true optimum.

#include "tuner/schedule/placement.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace gputune {

/// Device 0 is a GPU: 2 to 30 times faster than a CPU, but with a cost for each launch and for its transfers. The
/// others are a GPU of half its speed, if there are three, and the CPU.
inline PlacementProblem simulated_workload(std::size_t tasks, std::size_t devices, unsigned seed) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) {
        return low * std::pow(high / low, std::uniform_real_distribution<>()(random));
    };
    PlacementProblem problem{.free_ms = std::vector<double>(devices)};
    for (std::size_t task = 0; task < tasks; ++task) {
        const double cpu_ms = between(0.5, 50);
        const double kernel_ms = cpu_ms / between(2, 30);
        const double transfer_ms = 0.3 + cpu_ms * between(0.02, 0.8);
        TaskGroup& group = problem.groups.emplace_back(TaskGroup{.cost_ms = {kernel_ms + transfer_ms}});
        group.cost_ms.resize(devices - 1, 2 * kernel_ms + transfer_ms);
        group.cost_ms.push_back(cpu_ms);
        for (unsigned edges = task > 0 && seed % 2 == 1 ? random() % 3 : 0; edges > 0; --edges) {
            group.after.push_back(random() % task);
        }
    }
    return problem;
}

/// Tries every order and device, for groups of one task each. Any plan can be listed by rising starts, so only such
/// lists are.
class Optimum {
public:
    explicit Optimum(const PlacementProblem& problem)
        : problem_(problem), free_ms_(problem.free_ms), ended_ms_(problem.groups.size(), -1) {
        extend(problem.groups.size(), 0, 0);
    }
    [[nodiscard]] double end_ms() const { return best_ms_; }

private:
    void extend(std::size_t left, double last_start_ms, std::size_t last_device) {
        if (left == 0) {
            best_ms_ = std::min(best_ms_, std::ranges::max(free_ms_));
        }
        for (std::size_t task = 0; task < ended_ms_.size(); ++task) {
            double ready_ms = ended_ms_[task] < 0 ? 0 : INFINITY;
            for (const std::size_t earlier : problem_.groups[task].after) {
                ready_ms = ended_ms_[earlier] < 0 ? INFINITY : std::max(ready_ms, ended_ms_[earlier]);
            }
            for (std::size_t device = 0; device < free_ms_.size(); ++device) {
                const double start_ms = std::max(ready_ms, free_ms_[device]);
                const double end_ms = start_ms + problem_.groups[task].cost_ms[device];
                if (end_ms < best_ms_ && std::pair(start_ms, device) >= std::pair(last_start_ms, last_device)) {
                    const double was_free_ms = std::exchange(free_ms_[device], ended_ms_[task] = end_ms);
                    extend(left - 1, start_ms, device);
                    free_ms_[device] = was_free_ms;
                    ended_ms_[task] = -1;
                }
            }
        }
    }

    const PlacementProblem& problem_;
    std::vector<double> free_ms_;
    std::vector<double> ended_ms_;
    double best_ms_ = INFINITY;
};

} // namespace gputune
