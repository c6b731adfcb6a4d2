#include "tests/bench/search/course.hpp"

#include "profiler/base/error.hpp"
#include "profiler/replay/replay.hpp"

#include <algorithm>

namespace gputune {

Course::Course(const fs::path& path)
    : name(path.filename().string()), recording(read_recording(path)), space(recording.configs()) {
    name.resize(name.find(".json"));
    std::vector<double> times;
    for (const RecordedRow& row : recording.rows) {
        if (row.status == Status::ok) {
            times.push_back(row.time_ms);
        }
    }
    if (times.empty()) {
        throw InputError("{}: no configuration works", path.string());
    }
    std::ranges::sort(times);
    target_ms = std::min(1.05 * times.front(), times[times.size() / 100]);
}

bool Course::on_target(const Config& config) const {
    return recording.rows[*recording.find(config)].time_ms <= target_ms;
}

Lap run_lap(const Course& course, const Conditions& conditions) {
    struct Arrived {};
    Lap lap;
    Replay replay(course.recording, conditions.workers);
    const auto listener = [&](const Trial& trial, const Progress& progress) {
        lap.tried = progress.tried;
        lap.total_seconds = progress.elapsed_ms / 1000;
        if (!lap.reached) {
            lap.seconds = lap.total_seconds;
            lap.reached = progress.leader && course.on_target(*progress.leader);
        }
        if (!conditions.stop_on_target) {
            lap.trials.push_back(trial);
        } else if (lap.reached) {
            throw Arrived{};
        }
    };
    try {
        const SearchResult result =
            search(course.space, replay, conditions.problem, conditions.options, listener, conditions.settings);
        lap.winner_on_target = result.best && course.on_target(result.best->config);
    } catch (const Arrived&) {
        lap.winner_on_target = true;
    }
    return lap;
}

} // namespace gputune
