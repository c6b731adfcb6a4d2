#include "profiler/base/interrupt.hpp"

#include "profiler/base/error.hpp"

#include <atomic>
#include <csignal>

namespace gputune {
namespace {

std::atomic<bool> interrupt_seen;

} // namespace

void catch_interrupts() {
    struct sigaction action{};
    action.sa_handler = [](int) { interrupt_seen = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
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
