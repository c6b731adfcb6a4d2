// Placement on simulated devices, against the optimum and two baselines. No kernel runs.

#include "profiler/base/statistics.hpp"
#include "tests/tuner/schedule/simulated_workloads.hpp"

#include <fmt/core.h>

using namespace gputune;

int main() {
    constexpr unsigned workloads = 200;
    constexpr unsigned first_seed = 1000;
    fmt::print("SIMULATED devices; {} random workloads a row, half of them with dependencies\n", workloads);
    for (const auto& [least, most] : {std::pair(5U, 9U), {20U, 100U}, {500U, 1000U}}) {
        std::vector<double> over_optimum;
        double gpu_only = 0;
        double each_on_fastest = 0;
        for (unsigned seed = first_seed; seed < first_seed + workloads; ++seed) {
            const PlacementProblem problem =
                simulated_workload(least + seed / 4 * 7 % (most - least + 1), 2 + seed / 2 % 2, seed);
            const double end_ms = place_tasks(problem, 5).end_ms;
            gpu_only += place_all_on(problem, 0).end_ms / end_ms / workloads;
            each_on_fastest += place_each_on_its_fastest(problem).end_ms / end_ms / workloads;
            if (most < 10) {
                over_optimum.push_back(end_ms / Optimum(problem).end_ms());
            }
        }
        fmt::print("{} to {} tasks: on average {:.2f}x the speed of GPU-only, {:.2f}x of each on its fastest", least,
                   most, gpu_only, each_on_fastest);
        if (!over_optimum.empty()) {
            fmt::print("; {} at the optimum, the worst {:.2f}% over it",
                       std::ranges::count_if(over_optimum, [](double ratio) { return ratio < 1 + 1e-9; }),
                       100 * (std::ranges::max(over_optimum) - 1));
        }
        fmt::print("\n");
    }
    for (const std::size_t tasks : {10000, 100000}) {
        const PlacementProblem problem = simulated_workload(tasks, 3, first_seed + 1);
        const Stopwatch clock;
        const double end_ms = place_tasks(problem, 200).end_ms;
        fmt::print("planning {} tasks with dependencies, with the longest search: {:.0f} ms, for a plan of {:.0f} ms\n",
                   tasks, clock.elapsed_ms(), end_ms);
    }
}
