#include "tuner/schedule/co_plans.hpp"

#include "profiler/device/device.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/device/occupancy.hpp"
#include "profiler/device/slices.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace gputune {
namespace {

using Actions = std::vector<Action>;

/// A GPU has this many unless CUDA_DEVICE_MAX_CONNECTIONS says otherwise, and further streams share them.
constexpr int work_queues = 8;

std::vector<std::vector<std::size_t>> levels_of(const std::vector<CoTask>& tasks) {
    std::vector<std::size_t> depths(tasks.size());
    std::vector<std::vector<std::size_t>> levels;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        for (const std::size_t earlier : tasks[task].after) {
            depths[task] = std::max(depths[task], depths[earlier] + 1);
        }
        levels.resize(std::max(levels.size(), depths[task] + 1));
        levels[depths[task]].push_back(task);
    }
    return levels;
}

const Launch& largest_launch(const Variant& variant) {
    return *std::ranges::max_element(variant.launches, {}, [](const Launch& launch) { return volume(launch.grid); });
}

std::size_t outer_axis(const Extent& grid) {
    return grid[2] > 1 ? 2 : grid[1] > 1 ? 1 : 0;
}

struct Queueing {
    int stream = 0;
    bool handovers = true;
    std::int64_t slice = 0;
    double sliced_share = 1;
};

void add_copy(Actions& actions, const std::vector<CoTask>& tasks, std::size_t number, std::size_t copy,
              const Queueing& how) {
    const CoTask& task = tasks[number];
    for (const Handover& handover : how.handovers ? task.handovers : std::vector<Handover>{}) {
        actions.push_back({.kind = Action::Kind::copy,
                           .stream = how.stream,
                           .job = number,
                           .copy = copy,
                           .index = index_of_buffer(task.variant, handover.buffer),
                           .from_job = handover.from_task,
                           .from_buffer = index_of_buffer(tasks[handover.from_task].variant, handover.from_buffer)});
    }
    const std::size_t launches = task.variant.launches.size();
    for (std::size_t step = 0; step < launches; ++step) {
        const Extent& grid = task.variant.launches[step].grid;
        const std::size_t axis = outer_axis(grid);
        const std::int64_t steps = grid[axis];
        const std::int64_t in_slice = std::max<std::int64_t>(how.slice / (volume(grid) / steps), 1);
        const double launches_to_slice =
            how.sliced_share * static_cast<double>(task.count * launches) - static_cast<double>(copy * launches + step);
        const double sliced_steps = how.slice > 0 && task.sliced ? launches_to_slice * static_cast<double>(steps) : 0;
        for (std::int64_t first = 0; first < steps;) {
            const std::int64_t count =
                static_cast<double>(first) < sliced_steps ? std::min(in_slice, steps - first) : steps - first;
            actions.push_back(
                {.stream = how.stream,
                 .job = number,
                 .copy = copy,
                 .index = step,
                 .range = count < steps ? std::optional(blocks_of(grid, axis, {first, count})) : std::nullopt});
            first += count;
        }
    }
}

Actions all_copies(const std::vector<CoTask>& tasks, std::size_t number, const Queueing& how) {
    Actions actions;
    for (std::size_t copy = 0; copy < tasks[number].count; ++copy) {
        add_copy(actions, tasks, number, copy, how);
    }
    return actions;
}

/// The host queues one launch at a time, so alternate between the streams to keep both supplied with work.
void interleave(Actions& actions, const Actions& one, const Actions& other) {
    for (std::size_t from_one = 0, from_other = 0; from_one + from_other < one.size() + other.size();) {
        const bool ones_turn = from_one < one.size() && from_one * other.size() <= from_other * one.size();
        actions.push_back(ones_turn ? one[from_one++] : other[from_other++]);
    }
}

Action waiting(int stream, int other) {
    return {.kind = Action::Kind::wait, .stream = stream, .other_stream = other};
}

/// Two streams may share a task's blocks only if nothing within the task comes before them.
bool can_be_shared_out(const CoTask& task) {
    return task.sliced && task.variant.launches.size() == 1 && task.handovers.empty();
}

/// Moves the task's blocks beyond `share` to `others` on `stream`, splitting a launch if needed.
void share_out(const CoTask& task, double share, Actions& own, int stream, Actions& others) {
    const Extent& grid = task.variant.launches.front().grid;
    const std::size_t axis = outer_axis(grid);
    const std::int64_t steps = grid[axis];
    const std::int64_t kept = std::llround(share * static_cast<double>(steps * std::ssize(own)));
    for (std::int64_t copy = kept / steps; copy < std::ssize(own); ++copy) {
        Action& moved = others.emplace_back(own[copy]);
        moved.stream = stream;
        if (const std::int64_t cut = kept - copy * steps; cut > 0) {
            own[copy].range = blocks_of(grid, axis, {0, cut});
            moved.range = blocks_of(grid, axis, {cut, steps - cut});
        }
    }
    own.resize(std::min<std::size_t>(own.size(), (kept + steps - 1) / steps));
}

double total_ms_of(const CoTask& task) {
    return task.alone_ms * static_cast<double>(task.count);
}

void add_partitions(std::vector<Overlap>& overlaps, const CoTask& compute, const CoTask& memory, int sms,
                    int resident) {
    // Hopper's SM partition granularity, which is a multiple of that of earlier GPUs.
    constexpr int step = 8;
    const double blocks =
        static_cast<double>(volume(largest_launch(compute.variant).grid)) * static_cast<double>(compute.count);
    std::set<int> sizes;
    // A quarter of the SMs can draw most of the memory's bandwidth.
    for (const int sixteenths : {8, 10, 11, 12, 13, 14}) {
        sizes.insert(sms * sixteenths / 16 / step * step);
    }
    sizes.erase(0);
    for (const int own : sizes) {
        const double part = static_cast<double>(own) / sms;
        const double wave = own * resident / blocks;
        std::set<double> shares = {1};
        // The compute-bound task keeps the whole waves that let both parts end together, assuming this slowdown of the
        // memory-bound task.
        for (const double slowdown : {1.0, 1.5}) {
            const double share = part * (1 + (1 - part) * slowdown * total_ms_of(memory) / total_ms_of(compute));
            shares.insert(can_be_shared_out(compute) ? std::min(std::max(std::round(share / wave), 1.0) * wave, 1.0)
                                                     : 1);
        }
        for (const double share : shares) {
            overlaps.push_back({.together = true, .sliced_share = share, .partition_sms = own});
        }
    }
}

} // namespace

std::vector<Pairing> pair_tasks(const std::vector<CoTask>& tasks) {
    std::vector<Pairing> pairings;
    for (std::vector<std::size_t>& level : levels_of(tasks)) {
        std::ranges::stable_sort(level, std::greater<>(), [&](std::size_t task) { return tasks[task].mix_intensity; });
        for (std::size_t high = 0; 2 * high < level.size(); ++high) {
            const std::size_t low = level.size() - 1 - high;
            pairings.push_back({level[high], low != high ? std::optional(level[low]) : std::nullopt});
        }
    }
    return pairings;
}

std::vector<Overlap> overlaps_for(const CoTask& compute, const CoTask& memory, const DeviceInfo& device) {
    std::vector<Overlap> overlaps = {{}, {.together = true}};
    const Launch& launch = largest_launch(compute.variant);
    const std::int64_t blocks = volume(launch.grid);

    // A shorter slice is dominated by launch overhead.
    constexpr double shortest_slice_ms = 0.008;
    const auto worth_cutting = [&](const CoTask& task, std::int64_t slice) {
        const auto whole = static_cast<double>(volume(largest_launch(task.variant).grid));
        constexpr double most_slices = 1024;
        const double slices = whole / static_cast<double>(slice) * static_cast<double>(task.variant.launches.size());
        return task.sliced && slice > 0 && static_cast<double>(slice) < whole &&
               task.alone_ms / slices >= shortest_slice_ms && slices * static_cast<double>(task.count) <= most_slices;
    };

    const int resident =
        occupancy_of(device, kernel_of(compute.variant, launch).resources, volume(launch.block), launch.shared)
            .blocks_per_sm;
    if (resident > 0) {
        overlaps.push_back({.together = true, .urgent = true});
        add_partitions(overlaps, compute, memory, device.sms, resident);
    }
    std::set<std::int64_t> slices;
    for (const int quarters : {1, 2, 3}) {
        // The same number of blocks on every SM or, if only one block fits, one block on some SMs.
        slices.insert(resident > 1 ? resident * quarters / 4 * device.sms : resident * device.sms * (quarters + 3) / 8);
    }
    const double beside_memory = total_ms_of(memory) / total_ms_of(compute);
    for (const std::int64_t slice : slices) {
        for (const double share : {1.0, beside_memory, beside_memory / 2}) {
            if (worth_cutting(compute, slice) && (share == 1.0 || share < 0.8)) {
                overlaps.push_back({.together = true, .urgent = true, .compute_slice = slice, .sliced_share = share});
            }
        }
    }
    // Cut both tasks into slices of equal duration.
    for (const std::int64_t parts : {4, 16}) {
        const double slice_ms = compute.alone_ms / static_cast<double>(parts);
        const auto matching =
            static_cast<std::int64_t>(static_cast<double>(volume(largest_launch(memory.variant).grid)) *
                                      std::min(slice_ms / memory.alone_ms, 1.0));
        if (worth_cutting(compute, blocks / parts) && blocks / parts >= device.sms) {
            overlaps.push_back({.together = true,
                                .compute_slice = blocks / parts,
                                .memory_slice = worth_cutting(memory, matching) ? matching : 0});
        }
    }
    return overlaps;
}

Actions serial_plan(const std::vector<CoTask>& tasks) {
    Actions actions;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        std::ranges::copy(all_copies(tasks, task, {}), std::back_inserter(actions));
    }
    return actions;
}

Actions streams_plan(const std::vector<CoTask>& tasks) {
    Actions actions;
    std::vector<std::set<int>> streams_of(tasks.size());
    int queued = 0;
    for (const std::vector<std::size_t>& level : levels_of(tasks)) {
        std::vector<std::pair<std::size_t, std::size_t>> copies;
        for (const std::size_t task : level) {
            for (std::size_t copy = 0; copy < tasks[task].count; ++copy) {
                copies.emplace_back(copy, task);
            }
        }
        std::ranges::sort(copies);
        // Queue the level's waits before its launches, or a task would also wait for others in its level.
        std::set<std::pair<int, int>> waits;
        Actions launches;
        for (const auto& [copy, task] : copies) {
            const int stream = queued++ % work_queues;
            streams_of[task].insert(stream);
            for (const std::size_t earlier : tasks[task].after) {
                for (const int other : streams_of[earlier]) {
                    if (other != stream && waits.emplace(stream, other).second) {
                        actions.push_back(waiting(stream, other));
                    }
                }
            }
            add_copy(launches, tasks, task, copy, {stream});
        }
        actions.insert(actions.end(), launches.begin(), launches.end());
    }
    return actions;
}

Actions paired_plan(const std::vector<CoTask>& tasks, const std::vector<Pairing>& pairings, bool handovers) {
    Actions actions;
    for (const auto& [compute, memory, overlap] : pairings) {
        std::array streams = {overlap.together ? 1 : 0, 0};
        if (overlap.together && overlap.partition_sms > 0) {
            streams = {partition_stream({overlap.partition_sms}), partition_stream({overlap.partition_sms, true})};
        } else if (overlap.together && overlap.urgent) {
            streams[0] = urgent_stream;
        }
        Actions first = all_copies(
            tasks, compute,
            {streams[0], handovers, overlap.partition_sms > 0 ? 0 : overlap.compute_slice, overlap.sliced_share});
        Actions second = memory ? all_copies(tasks, *memory, {streams[1], handovers, overlap.memory_slice}) : Actions{};
        if (overlap.partition_sms > 0 && can_be_shared_out(tasks[compute])) {
            share_out(tasks[compute], std::clamp(overlap.sliced_share, 0.0, 1.0), first, streams[1], second);
        }
        if (overlap.together) {
            actions.insert(actions.end(), {waiting(streams[0], 0), waiting(streams[1], 0)});
            interleave(actions, first, second);
            actions.insert(actions.end(), {waiting(0, streams[0]), waiting(0, streams[1])});
        } else {
            actions.insert(actions.end(), first.begin(), first.end());
            actions.insert(actions.end(), second.begin(), second.end());
        }
    }
    std::erase_if(actions, [](const Action& action) {
        return action.kind == Action::Kind::wait && action.stream == action.other_stream;
    });
    return actions;
}

} // namespace gputune
