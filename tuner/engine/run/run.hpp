#pragma once

// Runs one case of a job in its best configuration.

#include "tuner/engine/run/chosen_job.hpp"
#include "tuner/engine/run/streams.hpp"
#include "tuner/schedule/split_run.hpp"

namespace gputune {

enum class SplitChoice : std::uint8_t { stored, fresh, even };

struct RunRequest {
    std::int64_t iterations = 1;
    std::int64_t verify_every = 1;
    SplitChoice split = SplitChoice::stored;
    bool wants_outputs = false;
    /// Called after each iteration of a run that goes through the host.
    std::function<void(const Iteration&)> iterated = [](const Iteration&) {};
};

struct RunResult {
    std::vector<ChosenConfig> chosen; ///< One for each device.
    std::string failure;              ///< Why the job is wrong or cannot run, if so.
    bool verified = false;
    std::string truth;
    std::vector<OutputCheck> checks;
    double time_ms = 0;
    std::vector<Iteration> iterations;
    Timeline timeline;
    std::vector<Buffer> outputs; ///< The buffers that it writes, each with its contents as `initial`.

    std::optional<StreamStudy> streams;
    /// Set for a run through the host, which merges the devices' parts and forwards the buffers in `feeds`.
    std::optional<SplitResult> split;
    bool reused_split = false;
    double even_ms = 0; ///< What an iteration takes with the even split.
};

/// With several devices, the grid is split between them.
RunResult run_job(const BoundJob& job, const Devices& devices, const RunRequest& request,
                  const Environment& environment);

Json chosen_to_json(const std::vector<ChosenConfig>& chosen);

} // namespace gputune
