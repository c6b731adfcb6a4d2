#include "profiler/cuda/counters/counters.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/profiler_calls.hpp"
#include "profiler/cuda/counters/range_session.hpp"

namespace gputune {

CounterReading read_counters(const std::function<void()>& restore, const std::function<void()>& launch) {
    constexpr int most_passes = 100;
    bool in_callback = false;
    const auto call = [&](const std::function<void()>& callback) {
        in_callback = true;
        callback();
        in_callback = false;
        // A kernel's error is sticky in the context, so the caller will see it.
        if (driver().cuCtxSynchronize() != CUDA_SUCCESS) {
            throw SystemError("the kernel failed while they were being read");
        }
    };
    try {
        check_profiler_call(claim_cupti(), "cuptiSubscribe");
        RangeSession session(ReplayBy::caller);
        for (int pass = 0; pass < most_passes; ++pass) {
            call(restore);
            session.start();
            call(launch);
            if (session.stop()) {
                return session.result();
            }
        }
        return {.missing = fmt::format("CUPTI wanted more than {} passes", most_passes)};
    } catch (const SystemError& error) {
        if (in_callback) {
            throw;
        }
        return {.missing = error.what()};
    }
}

} // namespace gputune
