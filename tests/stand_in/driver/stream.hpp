#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>

namespace gputune::stand_in {

/// Work runs only when something waits for it, which is the latest that a GPU may run it. A program that forgets to
/// wait therefore reads stale data every time.
class Stream {
public:
    /// Takes the simulated time at which the work may start, and returns the time at which it ends.
    using Work = std::function<std::uint64_t(std::uint64_t start_ns)>;

    explicit Stream(int number) : number_(number) {}

    [[nodiscard]] int number() const { return number_; }
    /// How many pieces of work it has ever been given, and how many of those have run.
    [[nodiscard]] std::uint64_t given() const { return done_ + queued_.size(); }
    [[nodiscard]] std::uint64_t done() const { return done_; }

    void queue(std::uint64_t now_ns, Work work) { queued_.emplace_back(now_ns, std::move(work)); }

    /// Runs the first `count` pieces that it was given, and returns the time at which the last to have run ended.
    std::uint64_t run_first(std::uint64_t count) {
        for (; done_ < count; ++done_, queued_.pop_front()) {
            clock_ns_ = queued_.front().second(std::max(clock_ns_, queued_.front().first));
        }
        return clock_ns_;
    }

private:
    int number_;
    std::deque<std::pair<std::uint64_t, Work>> queued_;
    std::uint64_t done_ = 0;
    std::uint64_t clock_ns_ = 0;
};

} // namespace gputune::stand_in
