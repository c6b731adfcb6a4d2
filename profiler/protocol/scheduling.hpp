#pragma once

// The messages that run a job in parts: chunks through streams, ranges beside other devices, slices beside other jobs.

#include "profiler/device/device.hpp"
#include "profiler/device/variant.hpp"

namespace gputune {

struct Streaming {
    int streams = 1;
    std::size_t axis = 0;         ///< The grid's last, as the job writes it.
    std::size_t memory_limit = 0; ///< Of the device's memory; 0 for whatever is free.
};

/// When one chunk began its upload, its kernel and its download, and when it ended.
struct ChunkTimes {
    int stream = 0;
    std::array<double, 4> ms{};
};

/// What each stage takes alone, for all of the data.
struct Stages {
    double upload_ms = 0;
    double kernel_ms = 0;
    double download_ms = 0;
    double fixed_ms = 0;     ///< For moving the buffers that cannot be cut, which nothing overlaps. Not in the above.
    double both_ways_ms = 0; ///< Uploads and downloads at once, which share a link and the host's memory.
    double chunk_ms = 0;     ///< What one more chunk costs.
    std::vector<ChunkTimes> timeline; ///< Of one run with the streams that were asked for.
};

/// Verifies nothing.
struct StagesRequest {
    using Answer = Stages;
    Variant variant;
    Streaming streaming;
};

struct Held {};

/// Keeps a job on the device under a number, for the requests below. After any Fault, nothing is held.
struct HoldRequest {
    using Answer = Held;
    std::size_t job = 0;
    Variant variant;
    std::optional<Variant> sliced; ///< The same with Instrumentation::sliced, for launching ranges.
    std::size_t copies = 1;        ///< Each has buffers of its own.
    std::vector<Blob> hosts;       ///< What Transfers name. They are pinned.
};

/// The same bytes of one of a job's buffers and one of its `hosts`.
struct Transfer {
    std::size_t buffer = 0;
    std::size_t host = 0;
    std::size_t offset = 0;
    std::size_t bytes = 0;
};

struct TurnTimes {
    double upload_ms = 0;
    double kernel_ms = 0;
    double download_ms = 0;

    [[nodiscard]] double total_ms() const { return upload_ms + kernel_ms + download_ms; }
};

/// Uploads, launches and downloads once.
struct TurnRequest {
    using Answer = TurnTimes;
    std::size_t job = 0;
    std::size_t copy = 0;
    /// Does nothing but poison the buffers that have no `fill`, so that an earlier result cannot pass for a new one.
    bool only_poison = false;
    std::vector<Transfer> uploads;
    std::optional<BlockRange> range; ///< Nothing for every step, unsliced.
    std::vector<Transfer> downloads;
};

struct Action {
    enum class Kind : std::uint8_t { launch, wait, copy };

    Kind kind = Kind::launch;
    int stream = 0;
    std::size_t job = 0;
    std::size_t copy = 0;
    std::size_t index = 0;           ///< The step to launch, or the buffer to copy to.
    std::optional<BlockRange> range; ///< Nothing for an unsliced launch.
    int other_stream = 0;            ///< To wait for.
    std::size_t from_job = 0;        ///< To copy from.
    std::size_t from_buffer = 0;
};

struct PlanTimes {
    std::vector<double> samples_ms; ///< From the start of the first action to the end of the last.
    std::vector<Span> launches;     ///< Of a traced run, in the order of its actions, from its start.
};

/// Queues the actions in order, from restored buffers and a cold cache.
struct PlanRequest {
    using Answer = PlanTimes;
    std::vector<Action> actions;
    int samples = 1;
    /// First runs it once from poisoned buffers, and compares each buffer that has `expected` in each launched copy.
    bool verify = false;
    /// Last runs it once with every launch timed, which slows it a little.
    bool trace = false;
};

} // namespace gputune
