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
    /// Returns a span for each launch, in the order queued. Call it after all of them have ended.
    virtual std::vector<Span> collect() = 0;
    /// A paused timer gets no launches, and releases the device to other tools.
    virtual void pause(bool /*paused*/) {}
};

/// A pair of events around each launch. It adds a few microseconds, but works anywhere and lets kernels overlap.
std::unique_ptr<Timer> make_event_timer();

/// CUPTI's activity records, which run kernels one at a time unless `concurrent`. Throws SystemError with the reason
/// where CUPTI is missing or taken. A process can have only one.
std::unique_ptr<Timer> make_cupti_timer(bool concurrent);

} // namespace gputune
