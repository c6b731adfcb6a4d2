#pragma once

// A workload, once its jobs are compiled and verified. Tasks are listed after all that they wait for.

#include "profiler/client/rounding.hpp"
#include "profiler/device/variant.hpp"

namespace gputune {

/// A buffer whose initial contents are an earlier task's output. Both are named as in their jobs.
struct Handover {
    std::string buffer;
    std::size_t from_task = 0;
    std::string from_buffer;
};

struct WorkloadTask {
    std::string name;
    std::size_t count = 1; ///< The number of independent copies.
    std::vector<std::size_t> after;
    std::vector<Handover> handovers;
};

inline std::size_t index_of_buffer(const Variant& variant, const std::string& name) {
    std::size_t index = 0;
    while (variant.buffers.at(index).name != name) {
        ++index;
    }
    return index;
}

// The plain run of a job, which every sliced or concurrent run is verified against.

/// Runs the variant once, and stores each buffer's final contents as its `expected`.
void expect_unsliced_outputs(Executor& executor, Variant& variant);

/// Copies the expected outputs from `run` to another device's build of the job, without a launch.
void expect_same_outputs(Variant& variant, const Variant& run);

/// Valid only after one of the two calls above.
inline bool is_written(const Buffer& buffer) {
    return !buffer.initial || buffer.expected.id() != buffer.initial.id();
}

/// Like `measure_rounding`, for a variant whose `expected` came from a run.
std::optional<Roundings> measure_unsliced_rounding(Executor& executor, Variant variant);

/// Compares contents with their buffers' expected values, by the same rules as on a device, and describes any mismatch.
/// `measure` is called only if rounding may be the cause.
std::optional<std::string> find_unsliced_mismatch(const std::vector<std::pair<Buffer, Blob>>& results,
                                                  const std::function<std::optional<Roundings>()>& measure);

/// A device's answer, or why it gave none: a fault of the kernel, a dead worker, or a lost executor.
std::variant<Reply, std::string> reply_or_reason(Executor& executor, const Request& request);

} // namespace gputune
