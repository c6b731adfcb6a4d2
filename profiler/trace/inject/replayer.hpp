#pragma once

#include "profiler/cuda/counters/range_session.hpp"
#include "profiler/trace/inject/records.hpp"
#include "profiler/trace/kernel_names.hpp"

#include <cupti_callbacks.h>

#include <optional>

namespace gputune::trace {

/// Runs the first few launches of each kernel under the counters. Its caller lets one launch through at a time, since
/// another thread's kernel would be counted too.
class Replayer {
public:
    Replayer(const std::string& pattern, Writer& writer, RecordConverter& converter);

    void before_launch(CUpti_CallbackId call, const CUpti_CallbackData& data);
    /// Whether the launch was replayed.
    bool after_launch(const CUpti_CallbackData& data);

private:
    struct History {
        bool wanted = false;
        int replays = 0;
        std::int64_t most_threads = 0;
    };

    bool wants(const char* name, std::uint32_t device, std::int64_t threads);
    void give_up(const std::string& reason);

    KernelFilter filter_;
    Writer& writer_;
    RecordConverter& converter_;
    std::map<std::pair<std::uint32_t, std::string>, History> histories_;
    std::optional<RangeSession> session_;
    Replay replay_;
    int failures_in_a_row_ = 0;
};

} // namespace gputune::trace
