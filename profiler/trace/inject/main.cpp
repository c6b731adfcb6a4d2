// The library that CUDA loads into a program through CUDA_INJECTION64_PATH. It writes nothing to the program's
// streams, and no failure of its own may reach the program.

#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/nvidia_calls.hpp"
#include "profiler/trace/inject/flusher.hpp"
#include "profiler/trace/inject/replayer.hpp"

#include <cupti.h>
#include <unistd.h>

#include <cerrno>

namespace gputune::trace {
namespace {

enum class CallKind : std::uint8_t { launch, graph_launch, begin_capture, end_capture, wait };

/// Classifies the traced driver calls by name, since each CUPTI version has different variants of them.
std::optional<CallKind> kind_of_call(std::string_view name) {
    name = name.substr(0, name.find('_'));
    if (name == "cuLaunchKernel" || name == "cuLaunchKernelEx" || name == "cuLaunchCooperativeKernel") {
        return CallKind::launch;
    }
    if (name == "cuCtxSynchronize" || name == "cuStreamSynchronize" || name == "cuEventSynchronize" ||
        name == "cuMemcpyDtoH") {
        return CallKind::wait;
    }
    return name == "cuGraphLaunch"                    ? std::optional(CallKind::graph_launch)
           : name.starts_with("cuStreamBeginCapture") ? std::optional(CallKind::begin_capture)
           : name == "cuStreamEndCapture"             ? std::optional(CallKind::end_capture)
                                                      : std::nullopt;
}

struct Tracer {
    explicit Tracer(const char* folder)
        : writer(folder, fmt::format("{} ({})", program_invocation_short_name, ::getpid())) {}

    Writer writer;
    RecordConverter converter{writer};
    std::optional<Replayer> replayer;
    std::mutex one_launch;
    std::array<std::optional<CallKind>, 2048> calls;
    std::atomic<int> captures = 0;
    std::atomic<std::uint64_t> launches = 0;
};

// Never destroyed: CUPTI calls back until the process is gone.
Tracer* tracer = nullptr;

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    constexpr std::size_t bytes = 512U << 10U;
    *buffer = static_cast<std::uint8_t*>(std::malloc(bytes));
    *size = *buffer != nullptr ? bytes : 0;
    *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t filled) {
    tracer->converter.convert({buffer, filled});
    std::free(buffer);
}

void follow_call(CallKind kind, CUpti_CallbackId call, const CUpti_CallbackData& data) {
    const bool exclusive = tracer->replayer && kind != CallKind::wait;
    if (data.callbackSite == CUPTI_API_ENTER) {
        if (exclusive) {
            tracer->one_launch.lock();
            // Synchronising the device would break a graph capture on any stream.
            if (kind == CallKind::launch && tracer->captures == 0) {
                tracer->replayer->before_launch(call, data);
            }
        }
        return;
    }
    const bool succeeded = *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
    const bool replayed = exclusive && tracer->replayer->after_launch(data);
    if (kind == CallKind::launch && succeeded && !replayed && tracer->captures == 0) {
        ++tracer->launches;
    } else if (kind == CallKind::begin_capture && succeeded) {
        ++tracer->captures;
    } else if (kind == CallKind::end_capture && tracer->captures > 0) {
        --tracer->captures;
    } else if (kind == CallKind::wait) {
        flush_if_affordable();
    }
    if (exclusive) {
        tracer->one_launch.unlock();
    }
}

void on_driver_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId call, const void* data) {
    // Guards against re-entry: this library and CUPTI both call the driver.
    thread_local bool inside = false;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && call < tracer->calls.size() && tracer->calls.at(call) && !inside) {
        inside = true;
        follow_call(*tracer->calls.at(call), call, *static_cast<const CUpti_CallbackData*>(data));
        inside = false;
    }
}

void write_last_words() {
    std::size_t dropped = 0;
    CUPTI_FUNCTION(cuptiActivityGetNumDroppedRecords)(nullptr, 0, &dropped);
    Writer& writer = tracer->writer;
    const std::uint64_t seen = tracer->converter.kernels_seen();
    if (dropped > 0) {
        writer.add(Tag::note, fmt::format("CUPTI ran out of room, and dropped {} records", dropped));
    } else if (tracer->launches > seen) {
        writer.add(Tag::note, fmt::format("{} of {} launches left no record. A profiler inside the program, such as "
                                          "torch.profiler, takes CUPTI for itself; run without it",
                                          tracer->launches - seen, tracer->launches.load()));
    }
    if (const std::uint64_t unfinished = tracer->converter.unfinished(); unfinished > 0) {
        writer.add(Tag::note, fmt::format("{} of the kernels and copies had failed or not finished when the program "
                                          "ended, and are left out",
                                          unfinished));
    }
    writer.add(Tag::finished);
}

void require(CUptiResult result, const char* call) {
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        throw SystemError("the program already holds CUPTI, which serves one profiler at a time. Run it without "
                          "Nsight, cuda-gdb or a profiler of its own, such as torch.profiler");
    }
    if (result != CUPTI_SUCCESS) {
        throw SystemError("CUPTI cannot trace here: {}. Check that the driver is as new as the toolkit",
                          describe_cupti_failure(result, call));
    }
}

void start_tracing() {
    if (const char* pattern = std::getenv(counters_variable)) {
        tracer->replayer.emplace(pattern, tracer->writer, tracer->converter);
    }
    CUpti_SubscriberHandle subscriber = nullptr;
    require(CUPTI_FUNCTION(cuptiSubscribe)(&subscriber, on_driver_call, nullptr), "cuptiSubscribe");
    require(CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer), "cuptiActivityRegisterCallbacks");
    for (const auto kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                            CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
        require(CUPTI_FUNCTION(cuptiActivityEnable)(kind), "cuptiActivityEnable");
    }
    start_flushing(write_last_words);
    for (CUpti_CallbackId call = 1; call < tracer->calls.size(); ++call) {
        const char* name = nullptr;
        if (CUPTI_FUNCTION(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, call, &name) == CUPTI_SUCCESS &&
            name != nullptr) {
            tracer->calls.at(call) = kind_of_call(name);
        }
        if (tracer->calls.at(call)) {
            CUPTI_FUNCTION(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
        }
    }
    // Querying ids past the end of CUPTI's list sets its last error. Clear it so that the program never sees it.
    CUPTI_FUNCTION(cuptiGetLastError)();
}

} // namespace
} // namespace gputune::trace

/// Runs inside the program's first cuInit, so it may call CUPTI but not CUDA.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
    using namespace gputune::trace;
    const char* folder = std::getenv(folder_variable);
    if (folder != nullptr && tracer == nullptr) {
        tracer = new Tracer(folder);
        try {
            start_tracing();
        } catch (const std::exception& error) {
            tracer->writer.add(Tag::refusal, error.what());
        }
    }
    return 1;
}
