#pragma once

#include "profiler/device/evaluator.hpp"
#include "profiler/replay/recording.hpp"

#include <map>

namespace gputune {

/// The result of one visit to a successful row.
struct Played {
    std::vector<double> samples_ms;
    int launches = 0;
    double launch_ms = 0; ///< The total time of the launches.
};

/// `launched` is how often the row has been launched before.
Played play(const RecordedRow& row, std::size_t launched, const Sampling& sampling);

/// Calls `play` on behalf of a worker, for example on a cluster rank.
using Player = std::function<Played(std::size_t worker, const RecordedRow&, std::size_t launched, const Sampling&)>;

/// Answers visits from a recording, on a simulated clock. A configuration costs its recorded compile time once, and
/// its launches come in recorded order, wrapping around. The recording must outlive this.
class Replay : public Evaluator {
public:
    /// Each simulated worker compiles and launches by itself, as a rank of a cluster does.
    explicit Replay(const Recording& recording, std::size_t workers = 1, Player player = {});

    [[nodiscard]] std::size_t capacity() const override { return free_at_ms_.size(); }
    /// Throws InputError for a configuration that was not recorded.
    void submit(Visit visit) override;
    Trial next() override;
    void cancel() override;
    [[nodiscard]] double elapsed_ms() const override { return now_ms_; }

private:
    const Recording& recording_;
    Player player_;
    std::vector<double> free_at_ms_;
    std::map<std::size_t, std::size_t> launched_; ///< How often each compiled row has been launched.
    std::multimap<double, Trial> pending_;        ///< Keyed by end time.
    double now_ms_ = 0;
};

} // namespace gputune
