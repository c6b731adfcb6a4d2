#pragma once

#include "profiler/replay/recording.hpp"
#include "tuner/search/settings.hpp"
#include "tuner/space/space.hpp"

namespace gputune {

/// A recording, and the target that searches of it are timed to: within 5% of the best time, and among the best 1%.
struct Course {
    explicit Course(const fs::path& path);

    [[nodiscard]] bool on_target(const Config& config) const;

    std::string name;
    Recording recording;
    Space space;
    double target_ms = 0;
};

struct Conditions {
    SearchSettings settings;
    SearchOptions options;
    SearchProblem problem;
    std::size_t workers = 1;
    bool stop_on_target = true;
};

struct Lap {
    bool reached = false;
    double seconds = 0;    ///< On the recording's clock, until the leader was first on target; else until the end.
    std::size_t tried = 0; ///< Until the run ended.
    bool winner_on_target = false;
    double total_seconds = 0;
    History trials;
};

Lap run_lap(const Course& course, const Conditions& conditions);

} // namespace gputune
