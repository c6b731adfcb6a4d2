#include "tests/tuner/schedule/simulated_workloads.hpp"
#include "tuner/schedule/dispatcher.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <thread>

using namespace gputune;

namespace {

void check_is_a_schedule(const PlacementProblem& problem, const Placement& plan) {
    std::vector<double> free_ms = problem.free_ms;
    std::vector<double> ended_ms(problem.groups.size());
    std::vector<std::size_t> placed(problem.groups.size());
    for (const auto& [group, device, start_ms] : plan.tasks) {
        REQUIRE(start_ms >= free_ms[device]);
        for (const std::size_t earlier : problem.groups[group].after) {
            REQUIRE((placed[earlier] == problem.groups[earlier].count && start_ms >= ended_ms[earlier]));
        }
        free_ms[device] = start_ms + problem.groups[group].cost_ms[device];
        ended_ms[group] = std::max(ended_ms[group], free_ms[device]);
        ++placed[group];
    }
    CHECK(std::ranges::equal(placed, problem.groups, {}, {}, &TaskGroup::count));
    CHECK((std::isfinite(plan.end_ms) && plan.end_ms == std::ranges::max(free_ms)));
}

} // namespace

TEST_CASE("small simulated workloads are placed within 5% of the optimum") {
    for (unsigned seed = 0; seed < 60; ++seed) {
        const PlacementProblem problem = simulated_workload(4 + seed % 3, 2 + seed / 2 % 2, seed);
        const double ratio = place_tasks(problem, 5).end_ms / Optimum(problem).end_ms();
        CHECK((ratio > 1 - 1e-9 && ratio < 1.05));
    }
}

TEST_CASE("every plan is a schedule, and none loses to a baseline") {
    for (unsigned seed = 0; seed < 40; ++seed) {
        PlacementProblem problem = simulated_workload(30, 2 + seed % 3, seed);
        for (std::size_t group = 0; group < problem.groups.size(); group += 4) {
            problem.groups[group].count = 1 + group % 5;
            problem.groups[group + 1].cost_ms[group / 4 % 2] = INFINITY;
        }
        const Placement plan = place_tasks(problem, 1);
        check_is_a_schedule(problem, plan);
        for (const Placement& baseline : {place_all_on(problem, 0), place_each_on_its_fastest(problem)}) {
            check_is_a_schedule(problem, baseline);
            CHECK(plan.end_ms <= baseline.end_ms);
        }
    }
}

TEST_CASE("the slow device gets the tasks at which it is least bad") {
    const PlacementProblem problem{{{1000, {1, 20}}, {1000, {1, 2}}}, {0, 0}};
    CHECK(place_tasks(problem, 0).end_ms < 1.02 * 1334);
}

TEST_CASE("the dispatcher moves work away from a device that turns out slow") {
    const PlacementProblem problem{{{200, {1, 1}}}, {0, 0}};
    const auto run = [](std::size_t, std::size_t device, const std::vector<std::size_t>&) {
        const int ms = device == 0 ? 1 : 30;
        std::this_thread::sleep_for(std::chrono::milliseconds(ms));
        return SizedTime{1, static_cast<double>(ms), 0};
    };
    const Dispatched done = dispatch(problem, place_tasks(problem, 0), true, run);
    CHECK(done.tasks.size() == 200);
    CHECK(done.replans > 0);
    CHECK(std::ranges::count(done.tasks, 1, &FinishedTask::device) < 80);
}

TEST_CASE("each task is run once, after all that it waits for, though a device is lost") {
    for (unsigned seed = 1; seed < 40; seed += 2) {
        PlacementProblem problem = simulated_workload(25, 3, seed);
        problem.groups[3].count = 4;
        std::vector<std::atomic<std::size_t>> ended(problem.groups.size());
        std::atomic<bool> in_order = true;
        std::atomic<unsigned> calls = 0;
        const RunTask run = [&](std::size_t group, std::size_t device,
                                const std::vector<std::size_t>&) -> std::variant<SizedTime, std::string> {
            if (++calls == seed / 2 + 1) {
                return "unplugged";
            }
            for (const std::size_t earlier : problem.groups[group].after) {
                in_order = in_order && ended[earlier] == problem.groups[earlier].count;
            }
            ++ended[group];
            return SizedTime{1, 2 * problem.groups[group].cost_ms[device], 0};
        };
        const Dispatched done = dispatch(problem, place_tasks(problem, 0), true, run);
        CHECK((done.complete && done.lost.size() == 1 && in_order));
        CHECK(std::ranges::equal(
            ended, problem.groups, {}, [](const auto& count) { return count.load(); }, &TaskGroup::count));
    }
}

TEST_CASE("a task whose only device is lost leaves the run incomplete") {
    const PlacementProblem problem{{{1, {1, INFINITY}}, {1, {1, 1}, {0}}}, {0, 0}};
    const Dispatched done = dispatch(problem, place_tasks(problem, 0), true,
                                     [](auto, auto, const auto&) { return std::string("unplugged"); });
    CHECK((!done.complete && done.tasks.empty()));
}
