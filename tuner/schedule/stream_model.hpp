#pragma once

// What a number of streams should cost, from the stages measured alone.

#include "profiler/base/timeline.hpp"
#include "profiler/protocol/scheduling.hpp"

namespace gputune {

class StreamModel {
public:
    /// With one copy engine, uploads and downloads take turns.
    StreamModel(const Stages& stages, int copy_engines);

    /// The longest stage, a chunk of each other stage, and what each chunk costs.
    [[nodiscard]] double time_ms(int streams) const;
    /// The speed-up over one stream if all that can overlap did so, and chunks were free.
    [[nodiscard]] double ceiling() const;
    /// The same, where copies in both directions slow each other as much as they were measured to.
    [[nodiscard]] double link_ceiling() const;
    /// One stream, which is the baseline, and those of `counts` that may be the best. `steps` is the most there can be.
    [[nodiscard]] std::vector<std::int64_t> useful_counts(const std::vector<std::int64_t>& counts,
                                                          std::int64_t steps) const;

private:
    Stages stages_;
    double sum_ms_;
    double longest_ms_;
};

Timeline timeline_of(const Stages& stages);

} // namespace gputune
