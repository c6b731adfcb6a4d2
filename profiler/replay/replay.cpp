#include "profiler/replay/replay.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/statistics.hpp"

#include <algorithm>

namespace gputune {

Played play(const RecordedRow& row, std::size_t launched, const Sampling& sampling) {
    Played played;
    played.samples_ms = take_samples(sampling, [&](int count) {
        std::vector<double> times(count);
        for (double& time : times) {
            time = row.launches_ms[launched++ % row.launches_ms.size()];
            played.launch_ms += time;
        }
        played.launches += count;
        return times;
    });
    return played;
}

Replay::Replay(const Recording& recording, std::size_t workers, Player player)
    : recording_(recording), player_(std::move(player)), free_at_ms_(std::max<std::size_t>(workers, 1)) {}

void Replay::submit(Visit visit) {
    const std::optional<std::size_t> index = recording_.find(visit.config);
    if (!index) {
        throw InputError("the recording of {} does not hold {}", recording_.kernel, to_string(visit.config));
    }
    const RecordedRow& row = recording_.rows[*index];
    const auto [place, first_visit] = launched_.try_emplace(*index, 0);
    std::size_t& launched = place->second;

    Trial trial{.config = std::move(visit.config), .status = row.status, .reason = row.reason};
    trial.compile_ms = first_visit ? row.compile_ms : 0;
    double busy_ms = trial.compile_ms;
    trial.device = visit.device.value_or(std::ranges::min_element(free_at_ms_) - free_at_ms_.begin());
    if (row.status == Status::ok) {
        Played played =
            player_ ? player_(trial.device, row, launched, visit.sampling) : play(row, launched, visit.sampling);
        launched += played.launches;
        busy_ms += played.launch_ms;
        trial.launches = played.launches;
        trial.samples_ms = std::move(played.samples_ms);
        trial.time_ms = median(trial.samples_ms);
        trial.score = trial.time_ms;
    }
    double& free_at_ms = free_at_ms_.at(trial.device);
    free_at_ms = std::max(free_at_ms, now_ms_) + busy_ms;
    pending_.emplace(free_at_ms, std::move(trial));
}

Trial Replay::next() {
    if (pending_.empty()) {
        throw std::logic_error("no visit is pending");
    }
    auto ended = pending_.extract(pending_.begin());
    now_ms_ = ended.key();
    return std::move(ended.mapped());
}

void Replay::cancel() {
    for (const auto& [end_ms, trial] : pending_) {
        if (trial.compile_ms > 0) {
            launched_.erase(*recording_.find(trial.config));
        }
    }
    pending_.clear();
    std::ranges::fill(free_at_ms_, now_ms_);
}

} // namespace gputune
