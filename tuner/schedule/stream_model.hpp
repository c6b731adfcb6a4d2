#pragma once

// Predicts the time for a stream count from the separately measured stages.

#include "profiler/base/timeline.hpp"
#include "profiler/protocol/scheduling.hpp"

namespace gputune {

class StreamModel {
public:
    /// With one copy engine, uploads and downloads take turns.
    StreamModel(const Stages& stages, int copy_engines);

    /// The longest stage, plus one chunk of each other stage, plus the per-chunk overhead.
    [[nodiscard]] double time_ms(int streams) const;
    /// The speed-up over one stream with perfect overlap and no per-chunk overhead.
    [[nodiscard]] double ceiling() const;
    /// Like `ceiling`, with the measured slowdown of copying in both directions at once.
    [[nodiscard]] double link_ceiling() const;
    /// One stream, as the baseline, and those of `counts` that may be the best. `steps` is the largest possible count.
    [[nodiscard]] std::vector<std::int64_t> useful_counts(const std::vector<std::int64_t>& counts,
                                                          std::int64_t steps) const;

private:
    Stages stages_;
    double sum_ms_;
    double longest_ms_;
};

Timeline timeline_of(const Stages& stages);

} // namespace gputune
