#include "profiler/measure/chunk_pipeline.hpp"

#include "profiler/base/text.hpp"
#include "profiler/measure/staged.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {
namespace {

/// What cudaMalloc promises, and a kernel may count on.
constexpr std::size_t base_alignment = 256;

/// Copies on dedicated streams run back to back. On the chunks' streams, each would wait for one of the few hardware
/// work queues, which an earlier chunk still holds.
constexpr int upload_stream = 0;
constexpr int download_stream = 1;
constexpr int first_kernel_stream = 2;

bool is_windowed(const Buffer& buffer) {
    return buffer.slicing.per_block > 0;
}

std::size_t window_bytes(const Buffer& buffer, std::int64_t steps, std::int64_t chunks) {
    std::size_t bytes = 0;
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk) {
        bytes = std::max(bytes, needed_bytes(buffer, steps, even_part(steps, chunks, chunk)).bytes);
    }
    return (bytes / base_alignment + 2) * base_alignment;
}

std::size_t device_bytes(const Buffer& buffer, std::int64_t steps, ChunkPipeline::Shape shape) {
    return is_windowed(buffer) ? shape.streams * window_bytes(buffer, steps, shape.chunks) : buffer.bytes();
}

} // namespace

ChunkPipeline::Shape ChunkPipeline::fit(const Variant& variant, const Streaming& streaming, std::size_t bytes) {
    // One stream for each stage is all that overlap needs.
    constexpr int enough_streams = 3;
    const std::int64_t steps = variant.launches.at(0).grid.at(streaming.axis);
    const auto streams = static_cast<int>(std::min<std::int64_t>(streaming.streams, steps));
    for (Shape shape{streams, streams};;) {
        std::size_t needed = 0;
        for (const Buffer& buffer : variant.buffers) {
            needed += device_bytes(buffer, steps, shape);
        }
        if (needed <= bytes) {
            return shape;
        }
        if (shape.streams > enough_streams || (shape.streams > 1 && shape.chunks == steps)) {
            --shape.streams;
        } else if (shape.chunks < steps) {
            shape.chunks = std::min(2 * shape.chunks, steps);
        } else {
            throw KernelFailure(
                Status::limits,
                fmt::format("even one step of the grid at a time needs {} on the device, and {} can be had: "
                            "give `per_block` to more of the buffers",
                            format_bytes(needed), format_bytes(bytes)),
                Cause::out_of_memory);
        }
    }
}

ChunkPipeline::ChunkPipeline(Workspace& workspace, const Variant& variant, std::size_t axis, Shape shape)
    : device_(workspace.device()), variant_(variant), steps_(variant.launches.at(0).grid.at(axis)),
      streams_(shape.streams),
      module_(workspace.load(variant.programs.at(variant.launches[0].program).binary.value())) {
    for (const Buffer& buffer : variant.buffers) {
        memory_.push_back(
            workspace.allocate("windows " + buffer.name, device_bytes(buffer, steps_, shape), buffer.name));
    }
    symbols_ = symbols_of(workspace, variant.programs[variant.launches[0].program]);
    for (std::int64_t number = 0; number < shape.chunks; ++number) {
        Chunk& chunk = chunks_.emplace_back(Chunk{even_part(steps_, shape.chunks, number)});
        const auto stream = static_cast<int>(number % streams_);
        for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
            const Memory& memory = memory_[index]->memory;
            const Buffer& buffer = variant.buffers[index];
            const std::size_t window = is_windowed(buffer) ? memory.size / streams_ * stream : 0;
            const std::size_t skipped =
                needed_bytes(buffer, steps_, chunk.stretch).offset / base_alignment * base_alignment;
            chunk.bases.push_back(
                reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(memory.data.get()) + window - skipped));
        }
        chunk.call = make_call(variant, 0, chunk.bases);
        chunk.call.range = blocks_of(chunk.call.grid, axis, chunk.stretch);
        chunk.call.stream = streams_ == 1 ? upload_stream : first_kernel_stream + stream;
        chunk.call.timed = false;
    }
}

void ChunkPipeline::upload(const Chunk& chunk, const std::vector<HostSide>& hosts, bool windowed, int stream) {
    for (std::size_t index = 0; index < hosts.size(); ++index) {
        if (const Buffer& buffer = variant_.buffers[index]; hosts[index].source && is_windowed(buffer) == windowed) {
            const auto [offset, bytes] = needed_bytes(buffer, steps_, chunk.stretch);
            device_.copy(chunk.bases[index] + offset, hosts[index].source->data() + offset, bytes, stream);
        }
    }
}

void ChunkPipeline::download(const Chunk& chunk, const std::vector<HostSide>& hosts, bool windowed, int stream) {
    for (std::size_t index = 0; index < hosts.size(); ++index) {
        if (const Buffer& buffer = variant_.buffers[index];
            hosts[index].downloaded && is_windowed(buffer) == windowed) {
            const auto [offset, bytes] = owned_bytes(buffer, steps_, chunk.stretch);
            device_.copy(hosts[index].result->data() + offset, chunk.bases[index] + offset, bytes, stream);
        }
    }
}

void ChunkPipeline::queue(const std::vector<HostSide>& hosts, bool mark_stages) {
    const int back = streams_ == 1 ? upload_stream : download_stream;
    const auto mark = [&](int stream) { mark_stages ? device_.mark(stream) : void(); };
    const auto follow = [&](int stream, int other) { stream != other ? device_.wait_for(stream, other) : void(); };
    const auto windows = static_cast<std::size_t>(streams_);
    restore_all(device_, symbols_);
    device_.mark(upload_stream);
    upload(chunks_.front(), hosts, false, upload_stream);
    for (std::size_t number = 0; number < chunks_.size(); ++number) {
        const Chunk& chunk = chunks_[number];
        const int own = chunk.call.stream;
        if (number >= windows) {
            follow(upload_stream, own);
        }
        mark(upload_stream);
        upload(chunk, hosts, true, upload_stream);
        follow(own, upload_stream);
        mark(own);
        module_->launch(chunk.call);
        mark(own);
        follow(back, own);
        download(chunk, hosts, true, back);
        mark(back);
        // The window's next upload must wait for this download, and for no later one.
        if (number + windows < chunks_.size()) {
            follow(own, back);
        }
    }
    download(chunks_.front(), hosts, false, back);
    device_.mark(back);
}

void ChunkPipeline::queue_both_ways(const std::vector<HostSide>& hosts) {
    device_.mark(upload_stream);
    device_.wait_for(download_stream, upload_stream);
    for (const Chunk& chunk : chunks_) {
        upload(chunk, hosts, true, upload_stream);
        download(chunk, hosts, true, download_stream);
    }
    device_.wait_for(upload_stream, download_stream);
    device_.mark(upload_stream);
}

} // namespace gputune
