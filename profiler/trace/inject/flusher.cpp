#include "profiler/trace/inject/flusher.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/cuda/counters/nvidia_calls.hpp"

#include <cupti_activity.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

namespace gputune::trace {
namespace {

struct FlusherState {
    std::function<void()> last;
    /// A forked child inherits our handlers, but neither our thread nor a CUPTI that works.
    pid_t owner = ::getpid();
    Stopwatch age;
    std::mutex mutex;
    sem_t wake{};
    double spent_ms = 0;
    bool finished = false;
    std::atomic<bool> dying = false;
    std::atomic<bool> saved = false;
};

// Never destroyed: the program's threads may run on while it exits.
FlusherState* flusher = nullptr;

void flush_records(bool final) {
    const std::lock_guard lock(flusher->mutex);
    if (!flusher->finished) {
        CUPTI_FUNCTION(cuptiActivityFlushAll)(final ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        flusher->finished = final;
        if (final) {
            flusher->last();
        }
    }
}

void flush_periodically() {
    constexpr long period_ns = 100'000'000;
    constexpr long second_ns = 1'000'000'000;
    while (!flusher->saved) {
        timespec until{};
        ::clock_gettime(CLOCK_REALTIME, &until);
        until = {until.tv_sec + (until.tv_nsec + period_ns) / second_ns, (until.tv_nsec + period_ns) % second_ns};
        ::sem_timedwait(&flusher->wake, &until);
        const bool final = flusher->dying;
        flush_records(final);
        flusher->saved = final;
    }
}

/// CUPTI cannot be called from a handler, so our thread does it. The wait is bounded, since the thread that crashed may
/// hold a lock that CUPTI needs.
void save_before_dying(int signal) {
    struct sigaction current{};
    if (::sigaction(signal, nullptr, &current) != 0 || current.sa_handler != save_before_dying) {
        // The program has since installed a handler that chains to ours.
        return;
    }
    if (::getpid() == flusher->owner) {
        flusher->dying = true;
        ::sem_post(&flusher->wake);
        constexpr timespec millisecond{0, 1'000'000};
        for (int waited = 0; waited < 2000 && !flusher->saved; ++waited) {
            ::nanosleep(&millisecond, nullptr);
        }
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void catch_fatal_signals() {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        struct sigaction action{};
        if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
            action.sa_handler = save_before_dying;
            action.sa_flags = SA_ONSTACK;
            ::sigaction(signal, &action, nullptr);
        }
    }
}

} // namespace

void start_flushing(std::function<void()> last) {
    flusher = new FlusherState{std::move(last)};
    ::sem_init(&flusher->wake, 0, 0);
    // The thread inherits this mask, so the program's signals never land on it.
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread(flush_periodically).detach();
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    catch_fatal_signals();
    std::atexit([] {
        if (::getpid() == flusher->owner) {
            flush_records(true);
        }
    });
}

void flush_if_affordable() {
    constexpr double allowance_ms = 5;
    constexpr double share_of_run = 0.005;
    if (::getpid() != flusher->owner) {
        return;
    }
    const std::lock_guard lock(flusher->mutex);
    if (!flusher->finished && flusher->spent_ms < allowance_ms + share_of_run * flusher->age.elapsed_ms()) {
        const Stopwatch watch;
        CUPTI_FUNCTION(cuptiActivityFlushAll)(0);
        flusher->spent_ms += watch.elapsed_ms();
    }
}

} // namespace gputune::trace
