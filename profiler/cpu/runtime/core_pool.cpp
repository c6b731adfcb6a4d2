#include "profiler/cpu/runtime/core_pool.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/cpu/runtime/kernel_services.hpp"

#include <immintrin.h>
#include <sched.h>

namespace gputune::cpu {
namespace {

/// About what it costs to wake a sleeping thread, so that back-to-back launches find the cores awake.
constexpr double spin_ms = 0.05;

double now_ms() {
    static const Stopwatch since_start;
    return since_start.elapsed_ms();
}

void confine(pthread_t thread, const std::vector<int>& processors, int except = -1) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int processor : processors) {
        if (processor != except) {
            CPU_SET(processor, &set);
        }
    }
    pthread_setaffinity_np(thread, sizeof set, &set);
}

} // namespace

CorePool::CorePool(const std::vector<int>& processors) : processors_(processors) {
    confine(pthread_self(), processors);
    explain_faults_of_this_thread();
    for (std::size_t core = 1; core < processors.size(); ++core) {
        helpers_.emplace_back([this, core] { help(core); });
    }
}

CorePool::~CorePool() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
        announce_change();
    }
    for (std::thread& helper : helpers_) {
        helper.join();
    }
}

void CorePool::queue(int stream, Task task) {
    const std::lock_guard lock(mutex_);
    Queued& queued = streams_[stream].emplace_back();
    queued.task = std::move(task);
    if (queued.task.timed) {
        queued.span = spans_.size();
        spans_.emplace_back();
    }
}

void CorePool::drain() {
    std::unique_lock lock(mutex_);
    if (streams_.empty()) {
        return;
    }
    keep_helpers_off_this_core();
    draining_ = true;
    announce_change();
    while (!streams_.empty()) {
        if (!work_on_one_task(0, lock)) {
            await_change(lock);
        }
    }
    draining_ = false;
}

// The scheduler tends to wake a thread on the waker's core, and takes milliseconds to migrate it away.
void CorePool::keep_helpers_off_this_core() {
    if (const int here = sched_getcpu(); std::exchange(callers_processor_, here) != here) {
        for (std::thread& helper : helpers_) {
            confine(helper.native_handle(), processors_, here);
        }
    }
}

void CorePool::help(std::size_t core) {
    explain_faults_of_this_thread();
    std::unique_lock lock(mutex_);
    while (!closing_) {
        if (!draining_ || !work_on_one_task(core, lock)) {
            await_change(lock);
        }
    }
}

CorePool::Streams::iterator CorePool::least_served_stream() {
    auto best = streams_.end();
    for (auto stream = streams_.begin(); stream != streams_.end(); ++stream) {
        const Queued& head = stream->second.front();
        const bool has_work = !head.started || head.next < head.task.count;
        if (has_work && (best == streams_.end() || head.cores_at_work < best->second.front().cores_at_work)) {
            best = stream;
        }
    }
    return best;
}

bool CorePool::work_on_one_task(std::size_t core, std::unique_lock<std::mutex>& lock) {
    const auto stream = least_served_stream();
    if (stream == streams_.end()) {
        return false;
    }
    Queued& queued = stream->second.front();
    ++queued.cores_at_work;
    if (!std::exchange(queued.started, true) && queued.task.timed) {
        spans_[queued.span].start_ms = now_ms();
    }
    lock.unlock();
    run_pieces(core, queued);
    const double end_ms = now_ms();
    lock.lock();
    if (queued.task.timed) {
        spans_[queued.span].end_ms = std::max(spans_[queued.span].end_ms, end_ms);
    }
    if (--queued.cores_at_work == 0) {
        stream->second.pop_front();
        if (stream->second.empty()) {
            streams_.erase(stream);
        }
        announce_change();
    }
    return true;
}

void CorePool::run_pieces(std::size_t core, Queued& queued) const {
    const Task& task = queued.task;
    const std::uint64_t shares = cores() == 1 ? 1 : 4 * cores();
    for (std::uint64_t begin = queued.next; begin < task.count;) {
        const std::uint64_t left = task.count - begin;
        const std::uint64_t end = begin + std::min(left, task.turn != 0 ? task.turn : (left + shares - 1) / shares);
        if (queued.next.compare_exchange_weak(begin, end)) {
            task.run(core, begin, end);
            begin = queued.next;
        }
    }
}

void CorePool::announce_change() {
    ++changes_;
    changed_.notify_all();
}

void CorePool::await_change(std::unique_lock<std::mutex>& lock) {
    const std::uint64_t seen = changes_;
    lock.unlock();
    for (const Stopwatch waited; changes_ == seen && waited.elapsed_ms() < spin_ms;) {
        _mm_pause();
    }
    lock.lock();
    changed_.wait(lock, [&] { return changes_ != seen; });
}

} // namespace gputune::cpu
