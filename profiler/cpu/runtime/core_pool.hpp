#pragma once

#include "profiler/device/device.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace gputune::cpu {

/// A launch, copy or comparison, as `count` pieces that any core may run.
struct Task {
    std::function<void(std::size_t core, std::uint64_t begin, std::uint64_t end)> run;
    std::uint64_t count = 0;
    /// Pieces that a core takes at a time; 0 for shares that shrink as the pieces run out.
    std::uint64_t turn = 0;
    /// Whether `take_spans` reports it.
    bool timed = false;
};

/// Runs streams of tasks. A stream's tasks run in order, and different streams on different cores where there are any.
/// Work starts when it is waited for, with the caller as core 0, so a small launch costs no switch of threads.
class CorePool {
public:
    /// One thread for each of these processors.
    explicit CorePool(const std::vector<int>& processors);
    CorePool(const CorePool&) = delete;
    CorePool& operator=(const CorePool&) = delete;
    ~CorePool();

    [[nodiscard]] std::size_t cores() const { return helpers_.size() + 1; }
    void queue(int stream, Task task);
    void drain();
    /// The spans of the timed tasks since the last call, in the order queued.
    std::vector<Span> take_spans() { return std::exchange(spans_, {}); }

private:
    struct Queued {
        Task task;
        std::size_t span = 0;
        /// Pieces are handed out in order, so a block that waits for an earlier one never waits for ever.
        std::atomic<std::uint64_t> next = 0;
        int cores_at_work = 0;
        bool started = false;
    };
    using Streams = std::map<int, std::deque<Queued>>;

    void help(std::size_t core);
    void keep_helpers_off_this_core();
    /// Returns false if no task is ready to start.
    bool work_on_one_task(std::size_t core, std::unique_lock<std::mutex>& lock);
    Streams::iterator least_served_stream();
    void run_pieces(std::size_t core, Queued& queued) const;
    void announce_change();
    void await_change(std::unique_lock<std::mutex>& lock);

    std::vector<int> processors_;
    int callers_processor_ = -1;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<std::uint64_t> changes_ = 0;
    Streams streams_;
    std::vector<Span> spans_;
    bool draining_ = false;
    bool closing_ = false;
    std::vector<std::thread> helpers_;
};

} // namespace gputune::cpu
