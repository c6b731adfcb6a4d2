#pragma once

#include "profiler/trace/trace_writer.hpp"

#include <atomic>
#include <set>
#include <span>

namespace gputune::trace {

/// Turns CUPTI's activity records into ours. It reads only fields that lie in the same place since CUDA 12.0, since
/// the program may bring a CUPTI of its own. Thread-safe.
class RecordConverter {
public:
    explicit RecordConverter(Writer& writer) : writer_(writer) {}

    void convert(std::span<std::uint8_t> buffer);
    /// Drops the records of one call of the driver.
    void ignore(std::uint32_t correlation);

    /// Excludes kernels in graphs and ignored kernels.
    [[nodiscard]] std::uint64_t kernels_seen() const { return kernels_seen_; }
    /// Kernels and copies whose records came without times.
    [[nodiscard]] std::uint64_t unfinished() const { return unfinished_; }

private:
    Writer& writer_;
    std::mutex mutex_;
    std::set<std::uint32_t> ignored_;
    std::atomic<std::uint64_t> kernels_seen_ = 0;
    std::atomic<std::uint64_t> unfinished_ = 0;
};

} // namespace gputune::trace
