#pragma once

// What `tune` and `run` do and say for a job with `streams:`.

#include "tuner/engine/job_case.hpp"
#include "tuner/schedule/stream_model.hpp"

namespace gputune {

struct StreamStudy {
    Stages stages;
    StreamModel model;
    std::int64_t steps = 0; ///< The number of grid steps, which limits the number of chunks.

    /// The stages and the ceiling, a line each.
    [[nodiscard]] std::vector<std::string> lines() const;
    [[nodiscard]] Json json() const;
};

/// Measures the stages in one configuration. Nothing if that does not work.
std::optional<StreamStudy> study_streams(Executor& executor, const JobCase& job_case, const Config& config);

/// For `streams: auto`, keeps only the stream counts worth timing, judged by the stages. Other jobs are unchanged.
BoundJob with_useful_streams(BoundJob job, Executor& executor, const DeviceInfo& device);

/// Measures and stores the stream stages of a search's winner, and returns lines to print.
std::vector<std::string> record_streams(const Store& store, Executor& executor, const JobCase& job_case,
                                        const Config& best);

} // namespace gputune
