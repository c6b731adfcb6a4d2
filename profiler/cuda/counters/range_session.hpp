#pragma once

#include "profiler/cuda/counters/metric_plan.hpp"
#include "profiler/device/work_count.hpp"
#include <functional>

struct CUctx_st;
struct CUpti_RangeProfiler_Object;

namespace gputune {

enum class ReplayBy : std::uint8_t {
    caller, ///< Each pass is a `start`, the same launch on the same data, and a `stop`.
    cupti,  ///< One launch runs every pass, between which CUPTI restores the device's memory.
};

/// CUPTI's range profiler in the current context, for one kernel. Throws SystemError with a suggested fix.
class RangeSession {
public:
    explicit RangeSession(ReplayBy replay);
    RangeSession(const RangeSession&) = delete;
    RangeSession& operator=(const RangeSession&) = delete;
    ~RangeSession();

    void start();
    /// Whether that was the last pass.
    bool stop();
    CounterReading result();

private:
    const MetricPlan* plan_ = nullptr;
    std::vector<std::uint8_t> data_;
    std::shared_ptr<CUpti_RangeProfiler_Object> profiler_;
    bool started_ = false;
};

/// Reads the counters of one kernel in the current context, in about a dozen passes. Each pass calls `restore`, whose
/// kernels are not counted, waits for it, and calls `launch`, which must queue exactly one kernel. Exceptions from the
/// callbacks propagate. If CUPTI refuses, the result holds the reason and a suggested fix.
CounterReading read_counters(const std::function<void()>& restore, const std::function<void()>& launch);

} // namespace gputune
