#include "tuner/schedule/placement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <random>
#include <tuple>

namespace gputune {
namespace {

using PlacedTasks = std::vector<PlacedTask>;

std::size_t fastest_device(const TaskGroup& group) {
    return static_cast<std::size_t>(std::ranges::min_element(group.cost_ms) - group.cost_ms.begin());
}

/// The devices' and groups' times as tasks are added, each as early as it can start.
class Simulation {
public:
    explicit Simulation(const PlacementProblem& problem) : problem_(problem) { reset(); }

    void reset() {
        free_ms_ = problem_.free_ms;
        ready_ms_.assign(problem_.groups.size(), -1);
        ended_ms_.assign(problem_.groups.size(), 0);
    }
    /// Call this only after all of the group's predecessors have been added.
    double start_ms(std::size_t group, std::size_t device) {
        if (ready_ms_[group] < 0) {
            ready_ms_[group] = problem_.groups[group].ready_ms;
            for (const std::size_t earlier : problem_.groups[group].after) {
                ready_ms_[group] = std::max({ready_ms_[group], ended_ms_[earlier], problem_.groups[earlier].ready_ms});
            }
        }
        return std::max(ready_ms_[group], free_ms_[device]);
    }
    void add(PlacedTask& task) {
        task.start_ms = start_ms(task.group, task.device);
        free_ms_[task.device] = task.start_ms + problem_.groups[task.group].cost_ms[task.device];
        ended_ms_[task.group] = std::max(ended_ms_[task.group], free_ms_[task.device]);
    }
    double replay(PlacedTasks& tasks) {
        reset();
        std::ranges::for_each(tasks, [&](PlacedTask& task) { add(task); });
        return std::ranges::max(free_ms_);
    }
    [[nodiscard]] double mean_end_ms() const {
        return std::accumulate(free_ms_.begin(), free_ms_.end(), 0.0) / static_cast<double>(free_ms_.size());
    }

private:
    const PlacementProblem& problem_;
    std::vector<double> free_ms_;
    std::vector<double> ready_ms_;
    std::vector<double> ended_ms_;
};

/// The time from each group's start to the end of the longest chain that waits for it.
std::vector<double> chain_lengths(const PlacementProblem& problem, std::vector<double> own_ms) {
    std::vector<double> later_ms(own_ms.size());
    for (std::size_t group = own_ms.size(); group-- > 0;) {
        own_ms[group] += later_ms[group];
        for (const std::size_t earlier : problem.groups[group].after) {
            later_ms[earlier] = std::max(later_ms[earlier], own_ms[group]);
        }
    }
    return own_ms;
}

/// Places the longest chains first, each task on the device where it will finish first.
PlacedTasks earliest_finish(const PlacementProblem& problem) {
    std::vector<double> least_ms;
    std::ranges::transform(problem.groups, std::back_inserter(least_ms),
                           [](const TaskGroup& group) { return std::ranges::min(group.cost_ms); });
    const std::vector<double> chains = chain_lengths(problem, least_ms);
    std::vector<std::size_t> order(chains.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(), [&](std::size_t group) { return chains[group]; });

    Simulation simulation(problem);
    PlacedTasks tasks;
    for (const std::size_t group : order) {
        const auto end_on = [&](std::size_t device) {
            return simulation.start_ms(group, device) + problem.groups[group].cost_ms[device];
        };
        for (std::size_t copy = 0; copy < problem.groups[group].count; ++copy) {
            PlacedTask& task = tasks.emplace_back(PlacedTask{group});
            for (std::size_t device = 1; device < problem.free_ms.size(); ++device) {
                task.device = end_on(device) < end_on(task.device) ? device : task.device;
            }
            simulation.add(task);
        }
    }
    return tasks;
}

/// Orders tasks that are already assigned to devices: a free device takes the longest chain that is ready.
class Sequencer {
public:
    Sequencer(const PlacementProblem& problem, const PlacedTasks& tasks)
        : problem_(problem), tasks_(tasks), copies_(problem.groups.size()), followers_(problem.groups.size()),
          unmet_(problem.groups.size()), ready_(problem.free_ms.size()), busy_(problem.free_ms.size(), true) {
        std::vector<double> own_ms(problem.groups.size());
        for (std::size_t index = 0; index < tasks.size(); ++index) {
            copies_[tasks[index].group].push_back(index);
            own_ms[tasks[index].group] = std::max(own_ms[tasks[index].group], cost_of(index));
        }
        chains_ = chain_lengths(problem, own_ms);
        for (std::size_t group = 0; group < problem.groups.size(); ++group) {
            for (const std::size_t earlier : problem.groups[group].after) {
                followers_[earlier].push_back(group);
            }
            unmet_[group] = problem.groups[group].after.size() + 1;
            left_.push_back(copies_[group].size());
            events_.emplace(problem.groups[group].ready_ms, group_ready, group);
        }
        for (std::size_t device = 0; device < busy_.size(); ++device) {
            events_.emplace(problem.free_ms[device], device_free, device);
        }
    }

    PlacedTasks run() {
        PlacedTasks ordered;
        while (!events_.empty()) {
            const double now_ms = std::get<0>(events_.top());
            while (!events_.empty() && std::get<0>(events_.top()) <= now_ms) {
                const auto [at_ms, kind, index] = events_.top();
                events_.pop();
                happen(kind, index, now_ms);
            }
            for (std::size_t device = 0; device < busy_.size(); ++device) {
                if (!busy_[device] && !ready_[device].empty()) {
                    const std::size_t index = ready_[device].top().second;
                    ready_[device].pop();
                    busy_[device] = true;
                    ordered.push_back(tasks_[index]);
                    events_.emplace(now_ms + cost_of(index), task_ended, index);
                }
            }
        }
        return ordered;
    }

private:
    enum Kind : std::uint8_t { group_ready, device_free, task_ended };
    using Event = std::tuple<double, Kind, std::size_t>;

    [[nodiscard]] double cost_of(std::size_t index) const {
        return problem_.groups[tasks_[index].group].cost_ms[tasks_[index].device];
    }

    void release_followers(std::size_t group, double now_ms) {
        for (const std::size_t follower : followers_[group]) {
            events_.emplace(now_ms, group_ready, follower);
        }
    }

    void happen(Kind kind, std::size_t index, double now_ms) {
        if (kind == device_free) {
            busy_[index] = false;
        } else if (kind == task_ended) {
            busy_[tasks_[index].device] = false;
            if (--left_[tasks_[index].group] == 0) {
                release_followers(tasks_[index].group, now_ms);
            }
        } else if (--unmet_[index] == 0) {
            for (const std::size_t copy : copies_[index]) {
                ready_[tasks_[copy].device].emplace(chains_[index], copy);
            }
            if (copies_[index].empty()) {
                release_followers(index, now_ms);
            }
        }
    }

    const PlacementProblem& problem_;
    const PlacedTasks& tasks_;
    std::vector<double> chains_;
    std::vector<std::vector<std::size_t>> copies_;
    std::vector<std::vector<std::size_t>> followers_;
    std::vector<std::size_t> unmet_;
    std::vector<std::size_t> left_;
    std::vector<std::priority_queue<std::pair<double, std::size_t>>> ready_;
    std::vector<bool> busy_;
    std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
};

template <class Choose>
PlacedTasks each_on(const PlacementProblem& problem, Choose choose) {
    PlacedTasks tasks;
    for (std::size_t group = 0; group < problem.groups.size(); ++group) {
        for (std::size_t copy = 0; copy < problem.groups[group].count; ++copy) {
            tasks.push_back({group, choose(problem.groups[group])});
        }
    }
    return tasks;
}

/// Earliest-finish is greedy: a slow device should get the tasks on which it is relatively fastest. So each device's
/// time has a price, which rises while it is overloaded, and each task goes where it is cheapest.
PlacedTasks by_prices(const PlacementProblem& problem) {
    constexpr int rounds = 40;
    std::vector<double> prices(problem.free_ms.size(), 1);
    PlacedTasks best;
    double best_ms = INFINITY;
    for (int round = 0; round < rounds; ++round) {
        std::vector<double> loads = problem.free_ms;
        // Load raises the price slightly within a round, so that copies of one task spread over the devices.
        const double crowding = round == 0 ? 0 : 0.2 / best_ms;
        PlacedTasks tasks = each_on(problem, [&](const TaskGroup& group) {
            const auto price_on = [&](std::size_t device) {
                return group.cost_ms[device] * prices[device] * (1 + crowding * loads[device]);
            };
            std::size_t cheapest = 0;
            for (std::size_t device = 1; device < loads.size(); ++device) {
                cheapest = price_on(device) < price_on(cheapest) ? device : cheapest;
            }
            loads[cheapest] += group.cost_ms[cheapest];
            return cheapest;
        });
        const double most_ms = std::ranges::max(loads);
        if (most_ms < best_ms) {
            best_ms = most_ms;
            best = std::move(tasks);
        }
        for (std::size_t device = 0; device < loads.size() && most_ms > 0; ++device) {
            prices[device] *= std::exp((loads[device] / most_ms - 1) * 0.8 * std::pow(0.94, round));
        }
    }
    return best;
}

Placement timed(const PlacementProblem& problem, PlacedTasks tasks) {
    const double end_ms = Simulation(problem).replay(tasks);
    return {std::move(tasks), end_ms};
}

/// Moves a task to another device, trades two tasks' devices, or moves one in the order as far as dependencies allow.
void disturb(const PlacementProblem& problem, PlacedTasks& tasks, std::mt19937_64& random) {
    std::size_t at = random() % tasks.size();
    const std::size_t other = random() % tasks.size();
    const std::uint64_t kind = random() % 4;
    if (kind == 0) {
        std::swap(tasks[at].device, tasks[other].device);
        return;
    }
    if (kind != 1) {
        tasks[at].device = random() % problem.free_ms.size();
    }
    while (kind != 2 && at != other) {
        const std::size_t first = at < other ? at : at - 1;
        if (std::ranges::count(problem.groups[tasks[first + 1].group].after, tasks[first].group) > 0) {
            break;
        }
        std::swap(tasks[first], tasks[first + 1]);
        at = at < other ? at + 1 : at - 1;
    }
}

/// Simulated annealing.
void improve(const PlacementProblem& problem, Placement& best, double search_ms) {
    constexpr double task_steps_in_a_ms = 1e5;
    constexpr double trials_for_each_pair = 200;
    const auto size = static_cast<double>(best.tasks.size());
    double steps = size + 10;
    for (const TaskGroup& group : problem.groups) {
        steps += static_cast<double>(group.after.size() + 1) / 4;
    }
    const auto trials =
        static_cast<std::int64_t>(std::min(search_ms * task_steps_in_a_ms / steps, trials_for_each_pair * size * size));
    Simulation simulation(problem);
    std::mt19937_64 random(1);
    PlacedTasks current = best.tasks;
    PlacedTasks changed;
    double current_score = INFINITY;
    for (std::int64_t trial = 0; trial < trials; ++trial) {
        changed = current;
        if (trial > 0) {
            disturb(problem, changed, random);
        }
        const double end_ms = simulation.replay(changed);
        // Also reward time saved on the other devices, which makes room for later moves.
        const double score = end_ms + simulation.mean_end_ms() / 20;
        const double heat = best.end_ms / size * 0.3 * (1 - static_cast<double>(trial) / static_cast<double>(trials));
        if (std::isfinite(score) && score <= current_score + heat * std::exponential_distribution<>()(random)) {
            current.swap(changed);
            current_score = score;
            if (end_ms < best.end_ms) {
                best = {current, end_ms};
            }
        }
    }
}

} // namespace

Placement place_all_on(const PlacementProblem& problem, std::size_t device) {
    const auto choose = [&](const TaskGroup& group) {
        return std::isfinite(group.cost_ms[device]) ? device : fastest_device(group);
    };
    return timed(problem, Sequencer(problem, each_on(problem, choose)).run());
}

Placement place_each_on_its_fastest(const PlacementProblem& problem) {
    return timed(problem, Sequencer(problem, each_on(problem, fastest_device)).run());
}

Placement place_tasks(const PlacementProblem& problem, double search_ms, std::span<const PlacedTask> earlier) {
    Placement best = timed(problem, earliest_finish(problem));
    const auto consider = [&](Placement other) {
        if (other.tasks.size() == best.tasks.size() && other.end_ms <= best.end_ms) {
            best = std::move(other);
        }
    };
    consider(timed(problem, Sequencer(problem, best.tasks).run()));
    consider(timed(problem, Sequencer(problem, by_prices(problem)).run()));
    consider(place_each_on_its_fastest(problem));
    consider(timed(problem, {earlier.begin(), earlier.end()}));
    improve(problem, best, search_ms);
    return best;
}

} // namespace gputune
