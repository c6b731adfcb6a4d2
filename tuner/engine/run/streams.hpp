#pragma once

// What `tune` and `run` do and say for a job with `streams:`.

#include "tuner/engine/job_case.hpp"
#include "tuner/schedule/stream_model.hpp"

namespace gputune {

struct StreamStudy {
    Stages stages;
    StreamModel model;
    std::int64_t steps = 0; ///< Of the grid, and so the most chunks that there can be.

    /// The stages and the ceiling, a line each.
    [[nodiscard]] std::vector<std::string> lines() const;
    [[nodiscard]] Json json() const;
};

/// Measures the stages in one configuration. Nothing if that does not work.
std::optional<StreamStudy> study_streams(Executor& executor, const JobCase& job_case, const Config& config);

/// For `streams: auto`, the job with only the counts that its stages say are worth timing. Any other is left as it is.
BoundJob with_useful_streams(BoundJob job, Executor& executor, const DeviceInfo& device);

/// Studies and stores a search's winner, and returns what there is to say of it.
std::vector<std::string> record_streams(const Store& store, Executor& executor, const JobCase& job_case,
                                        const Config& best);

} // namespace gputune
