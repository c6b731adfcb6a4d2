#pragma once

#include "profiler/cuda/handles.hpp"
#include "profiler/device/device.hpp"

namespace gputune {

/// Times the launches that are queued through it.
class Timer {
public:
    virtual ~Timer() = default;
    /// Calls `launch`, which queues one kernel on the stream.
    virtual void time(CUstream stream, const std::function<void()>& launch) = 0;
    /// Once all of them have ended: a span for each, in the order queued.
    virtual std::vector<Span> collect() = 0;
    /// While paused, it is given no launches, and leaves the device to others.
    virtual void pause(bool /*paused*/) {}
};

/// A pair of events round each launch. It adds a few microseconds, but works anywhere and lets kernels overlap.
std::unique_ptr<Timer> make_event_timer();

/// CUPTI's activity records, which run kernels one at a time unless `concurrent`. Throws SystemError with the reason
/// where CUPTI is missing or taken. A process can have only one.
std::unique_ptr<Timer> make_cupti_timer(bool concurrent);

} // namespace gputune
