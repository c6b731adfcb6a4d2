// The driver's calls for streams and events. There is no default stream, since gputune must never use it.

#include "tests/stand_in/driver/calls.hpp"

#include <fmt/core.h>

using namespace gputune::stand_in;

namespace {

Stream& noted_stream(const Context& context, CUstream handle) {
    Stream& stream = *context.streams.at(handle);
    note(fmt::format("stream {}", stream.number()));
    return stream;
}

} // namespace

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
    return serve_in_context("cuStreamCreateWithPriority", [&](Context& context) {
        note(fmt::format("flags {} priority {}", flags, priority));
        require(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
        *stream = context.streams.add(++context.streams_made);
    });
}

/// The version that the reference log was taken from looks this up.
CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream handle) {
    return serve_in_context("cuStreamDestroy", [&](Context& context) {
        Stream& stream = noted_stream(context, handle);
        stream.run_first(stream.given());
        context.streams.remove(handle);
    });
}

CUresult cuStreamSynchronize(CUstream handle) {
    return serve_in_context("cuStreamSynchronize",
                            [&](Context& context) { context.wait_for(noted_stream(context, handle)); });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
    return serve_in_context("cuStreamWaitEvent", [&](Context& context) {
        Stream& stream = noted_stream(context, handle);
        const std::optional<Recording> recording = context.events.at(event)->recording;
        require(flags == CU_EVENT_WAIT_DEFAULT);
        if (recording) {
            stream.queue(context.now_ns, [recording](std::uint64_t start_ns) {
                recording->stream->run_first(recording->position);
                return std::max(start_ns, *recording->time_ns);
            });
        }
    });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    return serve_in_context("cuEventCreate", [&](Context& context) {
        note(fmt::format("flags {}", flags));
        const bool timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
        require(event != nullptr && flags < 2 * CU_EVENT_INTERPROCESS);
        require(!timed || (flags & CU_EVENT_INTERPROCESS) == 0);
        *event = context.events.add(Event{timed});
    });
}

CUresult cuEventDestroy(CUevent event) {
    return serve_in_context("cuEventDestroy", [&](Context& context) { context.events.remove(event); });
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
    return serve_in_context("cuEventRecord", [&](Context& context) {
        Event& event = *context.events.at(handle);
        Stream& stream = noted_stream(context, stream_handle);
        const auto time_ns = std::make_shared<std::uint64_t>();
        stream.queue(context.now_ns, [time_ns](std::uint64_t start_ns) { return *time_ns = start_ns; });
        event.recording = {context.streams.at(stream_handle), stream.given(), time_ns};
    });
}

CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
    return serve_in_context("cuEventElapsedTime", [&](Context& context) {
        const std::array events = {context.events.at(start), context.events.at(end)};
        for (const auto& event : events) {
            require(event->timed && event->recording, CUDA_ERROR_INVALID_HANDLE);
        }
        for (const auto& event : events) {
            require(event->recording->stream->done() >= event->recording->position, CUDA_ERROR_NOT_READY);
        }
        const auto ns = static_cast<std::int64_t>(*events[1]->recording->time_ns - *events[0]->recording->time_ns);
        *ms = static_cast<float>(static_cast<double>(ns) / 1e6);
    });
}
