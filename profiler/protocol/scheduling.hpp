#pragma once

// The messages that run a job in parts: chunks through streams, ranges beside other devices, slices beside other jobs.

#include "profiler/device/device.hpp"
#include "profiler/device/variant.hpp"
#include <algorithm>

namespace gputune {

struct Streaming {
    int streams = 1;
    std::size_t axis = 0;         ///< The last grid axis that the job gives.
    std::size_t memory_limit = 0; ///< A limit on device memory; 0 for whatever is free.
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
    double fixed_ms = 0;              ///< Extra time to copy the unsliced buffers, which overlaps nothing.
    double both_ways_ms = 0;          ///< Uploads and downloads at once, which share a link and the host's memory.
    double chunk_ms = 0;              ///< The overhead per chunk.
    std::vector<ChunkTimes> timeline; ///< From one run with the requested streams.
};

/// Times each stage, without verification.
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
    std::size_t copies = 1;        ///< Each copy has separate buffers.
    std::vector<Blob> hosts;       ///< The pinned host buffers that Transfers refer to.
};

/// A byte range to copy between a job's buffer and one of its `hosts`, at the same offset in both.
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
    std::optional<BlockRange> range; ///< Empty to launch every step, unsliced.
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
    int other_stream = 0;            ///< The stream to wait for.
    std::size_t from_job = 0;        ///< The job to copy from.
    std::size_t from_buffer = 0;
};

struct PlanTimes {
    std::vector<double> samples_ms; ///< From the start of the first action to the end of the last.
    std::vector<Span> launches;     ///< A traced run's launches in action order, relative to its start.
};

/// Queues the actions in order, from restored buffers and a cold cache.
struct PlanRequest {
    using Answer = PlanTimes;
    std::vector<Action> actions;
    int samples = 1;
    /// Starts with a run from poisoned buffers, and checks each buffer that has `expected` in each launched copy.
    bool verify = false;
    /// Ends with a run in which every launch is timed, which slows it a little.
    bool trace = false;
};

// How much of a device a streamed job may take. The parent and the worker must agree on it.

/// Leaves some memory for the driver and other programs. A `limit` of 0 means no limit.
inline std::size_t streaming_bytes(std::size_t free_bytes, std::size_t limit) {
    return std::min(free_bytes / 10 * 8, limit > 0 ? limit : free_bytes);
}

/// Verifying on the device keeps each buffer, its fill, two outputs of the reference, and the chunks.
inline bool has_room_to_verify(const Variant& variant, std::size_t usable_bytes) {
    constexpr std::size_t copies = 5;
    std::size_t bytes = 0;
    for (const Buffer& buffer : variant.buffers) {
        bytes += buffer.bytes();
    }
    return copies * bytes <= usable_bytes;
}

} // namespace gputune
