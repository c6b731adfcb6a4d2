#include "profiler/base/interrupt.hpp"

#include "profiler/base/error.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace gputune {
namespace {

std::atomic<bool> interrupt_seen;
std::atomic<unsigned> seconds_to_stop;

} // namespace

void catch_interrupts() {
    struct sigaction action{};
    action.sa_handler = [](int) {
        if (!interrupt_seen.exchange(true)) {
            ::alarm(seconds_to_stop);
        }
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
}

void limit_time_to_stop(unsigned seconds) {
    std::signal(SIGALRM, [](int) { ::_exit(static_cast<int>(ExitCode::interrupted)); });
    seconds_to_stop = seconds;
}

bool interrupted() {
    return interrupt_seen;
}

void check_interrupt() {
    if (interrupted()) {
        throw Interrupted("interrupted");
    }
}

} // namespace gputune
