#pragma once

#include "profiler/device/evaluator.hpp"
#include "profiler/replay/recording.hpp"

#include <map>

namespace gputune {

/// Answers visits from a recording, on a simulated clock. A configuration costs its recorded compile time once, and
/// its launches come in recorded order, wrapping round. The recording must outlive this.
class Replay : public Evaluator {
public:
    /// Each simulated worker compiles and launches by itself, as a rank of a cluster does.
    explicit Replay(const Recording& recording, std::size_t workers = 1);

    [[nodiscard]] std::size_t capacity() const override { return free_at_ms_.size(); }
    /// Throws InputError for a configuration that was not recorded.
    void submit(Visit visit) override;
    Trial next() override;
    void cancel() override;
    [[nodiscard]] double elapsed_ms() const override { return now_ms_; }

private:
    const Recording& recording_;
    std::vector<double> free_at_ms_;
    std::map<std::size_t, std::size_t> launched_; ///< How often each compiled row has been launched.
    std::multimap<double, Trial> pending_;        ///< By the time at which they end.
    double now_ms_ = 0;
};

} // namespace gputune
