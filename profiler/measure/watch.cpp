#include "profiler/measure/watch.hpp"

#include "profiler/base/statistics.hpp"

namespace gputune {

std::vector<Span> Watch::run(Device& device, std::size_t kernels, int launches, const std::function<void()>& queue) {
    constexpr double slowdown_allowed = 4;
    state_.kernels = static_cast<int>(kernels);
    state_.expected_ms = slowdown_allowed * ms_a_launch_ * (launches - 1);
    state_.launches += state_.reference ? 0 : launches;
    send_(state_);
    const Stopwatch stopwatch;
    queue();
    std::vector<Span> spans = device.finish();
    ms_a_launch_ = stopwatch.elapsed_ms() / launches;
    state_.kernels = 0;
    send_(state_);
    return spans;
}

} // namespace gputune
