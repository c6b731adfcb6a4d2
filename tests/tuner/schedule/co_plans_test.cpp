#include "tuner/schedule/co_plans.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

using namespace gputune;

namespace {

CoTask task_with(double mix_intensity, std::vector<std::size_t> after = {}) {
    CoTask task{{.after = std::move(after)}};
    task.variant.launches = {{.grid = {10, 7, 1}}, {.grid = {33, 1, 1}}};
    task.sliced = task.variant;
    task.mix_intensity = mix_intensity;
    return task;
}

/// Follows what each stream knows to have ended, as a device that reorders all it may would.
void check_runs_everything_in_order(const std::vector<CoTask>& tasks, const std::vector<Action>& actions) {
    std::map<int, std::set<std::size_t>> ended;
    std::map<std::array<std::size_t, 3>, std::set<std::int64_t>> blocks;
    for (std::size_t index = 0; index < actions.size(); ++index) {
        const Action& action = actions[index];
        if (action.kind == Action::Kind::wait) {
            const std::set<std::size_t> others = ended[action.other_stream];
            ended[action.stream].insert(others.begin(), others.end());
            continue;
        }
        for (std::size_t other = 0; other < actions.size(); ++other) {
            const Action& before = actions[other];
            const bool own = before.job == action.job && before.copy == action.copy && before.index < action.index;
            if (before.kind == Action::Kind::launch &&
                (own || std::ranges::count(tasks[action.job].after, before.job) > 0)) {
                REQUIRE(ended[action.stream].contains(other));
            }
        }
        const Extent& grid = tasks[action.job].variant.launches[action.index].grid;
        const BlockRange range = action.range.value_or(BlockRange{.count = grid});
        const std::int64_t first = range.first[0] + range.first[1] * grid[0];
        for (std::int64_t block = first; block < first + volume(range.count); ++block) {
            REQUIRE((block < volume(grid) && blocks[{action.job, action.copy, action.index}].insert(block).second));
        }
        ended[action.stream].insert(index);
    }
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        for (std::size_t copy = 0; copy < tasks[task].count; ++copy) {
            CHECK(blocks[{task, copy, 0}].size() == 70);
            CHECK(blocks[{task, copy, 1}].size() == 33 * (tasks[task].variant.launches.size() - 1));
        }
    }
}

} // namespace

TEST_CASE("tasks pair from the two ends of the mix intensities, and never with one that they wait for") {
    const std::vector<Pairing> pairs =
        pair_tasks({task_with(2), task_with(0.1), task_with(50), task_with(0.5), task_with(1), task_with(99, {1})});
    REQUIRE(pairs.size() == 4);
    CHECK((pairs[0].compute == 2 && pairs[0].memory == 1));
    CHECK((pairs[1].compute == 0 && pairs[1].memory == 3));
    CHECK((pairs[2].compute == 4 && !pairs[2].memory));
    CHECK((pairs[3].compute == 5 && !pairs[3].memory));
}

TEST_CASE("every plan launches each block once, after all that it depends on") {
    std::mt19937 random(11);
    for (int trial = 0; trial < 30; ++trial) {
        std::vector<CoTask> tasks;
        for (std::size_t task = 0; task < 7; ++task) {
            const bool waits = task > 0 && random() % 2 == 0;
            tasks.push_back(task_with(static_cast<double>(random() % 100),
                                      waits ? std::vector<std::size_t>{random() % task} : std::vector<std::size_t>{}));
            tasks.back().count = 1 + random() % 3;
            tasks.back().variant.launches.resize(1 + random() % 2);
        }
        std::vector<Pairing> pairs = pair_tasks(tasks);
        for (Pairing& pair : pairs) {
            pair.overlap = {random() % 4 != 0,
                            random() % 2 == 0,
                            static_cast<std::int64_t>(random() % 3 * 12),
                            static_cast<std::int64_t>(random() % 2 * 25),
                            static_cast<double>(random() % 5) / 4,
                            random() % 3 == 0 ? 64 : 0};
        }
        for (const std::vector<Action>& plan : {serial_plan(tasks), streams_plan(tasks), paired_plan(tasks, pairs)}) {
            check_runs_everything_in_order(tasks, plan);
        }
    }
}
