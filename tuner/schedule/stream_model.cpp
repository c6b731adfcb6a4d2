#include "tuner/schedule/stream_model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {

StreamModel::StreamModel(const Stages& stages, int copy_engines)
    : stages_(stages), sum_ms_(stages.upload_ms + stages.kernel_ms + stages.download_ms),
      longest_ms_(copy_engines == 0   ? sum_ms_
                  : copy_engines == 1 ? std::max(stages.upload_ms + stages.download_ms, stages.kernel_ms)
                                      : std::max({stages.upload_ms, stages.kernel_ms, stages.download_ms})) {}

double StreamModel::time_ms(int streams) const {
    return stages_.fixed_ms + longest_ms_ + (sum_ms_ - longest_ms_) / streams + stages_.chunk_ms * (streams - 1);
}

double StreamModel::ceiling() const {
    return (stages_.fixed_ms + sum_ms_) / (stages_.fixed_ms + longest_ms_);
}

double StreamModel::link_ceiling() const {
    return (stages_.fixed_ms + sum_ms_) /
           (stages_.fixed_ms + std::clamp(stages_.both_ways_ms, longest_ms_, std::max(sum_ms_, longest_ms_)));
}

std::vector<std::int64_t> StreamModel::useful_counts(const std::vector<std::int64_t>& counts,
                                                     std::int64_t steps) const {
    std::vector<std::int64_t> possible;
    std::ranges::copy_if(counts, std::back_inserter(possible),
                         [&](std::int64_t count) { return count > 1 && count <= steps; });
    std::ranges::stable_sort(possible, {}, [&](std::int64_t count) { return time_ms(static_cast<int>(count)); });
    // The model ignores the poor utilisation of small chunks, so counts near its choice are timed too.
    constexpr std::int64_t reach = 3;
    const std::int64_t predicted = possible.empty() ? 1 : possible.front();
    std::erase_if(possible, [&](std::int64_t count) { return count * reach < predicted || count > predicted * reach; });
    possible.push_back(1);
    std::ranges::sort(possible);
    return possible;
}

Timeline timeline_of(const Stages& stages) {
    Timeline timeline;
    for (const ChunkTimes& chunk : stages.timeline) {
        timeline.push_back({"uploads", "upload", chunk.ms[0], chunk.ms[1]});
    }
    double free_ms = 0;
    for (const ChunkTimes& chunk : stages.timeline) {
        timeline.push_back({"downloads", "download", std::max(chunk.ms[2], free_ms), chunk.ms[3]});
        free_ms = chunk.ms[3];
    }
    for (const ChunkTimes& chunk : stages.timeline) {
        timeline.push_back({fmt::format("stream {}", chunk.stream), "kernel", chunk.ms[1], chunk.ms[2]});
    }
    return timeline;
}

} // namespace gputune
