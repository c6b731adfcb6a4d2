#pragma once

#include "profiler/base/statistics.hpp"
#include "profiler/client/station.hpp"
#include "profiler/job/job.hpp"
#include "profiler/replay/replay.hpp"
#include "tool/tune/overall.hpp"

namespace gputune {

/// What every search of one `tune` command shares.
struct TuneSession {
    Store store;
    SearchOptions options;
    Stopwatch clock; ///< Started with the command.
    /// Called as each search ends, so that its result is seen even if a later one is interrupted.
    std::function<void(const Tuning&)> finished;
    bool pin_device_parameters = false; ///< To their defaults.
    bool give_verdicts = true;
    double launch_timeout_ms = 0;
    Crew crew;
};

struct JobTuning {
    std::vector<Tuning> cases;
    std::optional<Overall> overall; ///< Looked for only where there are several cases.
};

/// Tunes each case of a job in turn, on identical devices. --budget is divided among the cases.
JobTuning tune_job(const Job& job, const std::vector<Station*>& stations, const TuneSession& session);

/// Each of the session's crew is a worker on the simulated clock.
Tuning tune_recording(const fs::path& path, const TuneSession& session, const Player& player = {});

} // namespace gputune
