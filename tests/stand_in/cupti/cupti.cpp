#include "tests/stand_in/cupti/cupti.hpp"

#include "tests/stand_in/common/call_log.hpp"
#include "tests/stand_in/driver/gpu.hpp"

#define CUPTI_LIB
#include <cupti.h>
#include <cupti_profiler_target.h>
#include <dlfcn.h>

#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

using namespace gputune::stand_in;

namespace {

constexpr std::size_t record_bytes = 512;

struct State {
    std::mutex mutex;
    bool held = gpu::is("profiled");
    bool taken = false;
    std::set<CUpti_ActivityKind> enabled;
    CUpti_CallbackFunc on_call = nullptr;
    CUpti_BuffersCallbackRequestFunc request = nullptr;
    CUpti_BuffersCallbackCompleteFunc complete = nullptr;
    std::string records;
    /// A record only points to its kernel's name, which must outlast the kernel's module.
    std::set<std::string> kernel_names;
    std::uint64_t now_ns = 1'000'000;
};

State& state = *new State;

template <class Record>
void emit(const Record& record) {
    const std::lock_guard lock(state.mutex);
    state.records.append(reinterpret_cast<const char*>(&record), sizeof record).append(record_bytes - sizeof record, 0);
}

void driver_call(CUpti_CallbackId call, const char* kernel = nullptr) {
    const cuLaunchKernel_params launch{nullptr, 100000, 1, 1, 32, 1, 1};
    CUresult result = CUDA_SUCCESS;
    for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
        const CUpti_CallbackData data{
            .callbackSite = site, .functionParams = &launch, .functionReturnValue = &result, .symbolName = kernel};
        if (state.on_call != nullptr) {
            state.on_call(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, call, &data);
        }
    }
}

} // namespace

void stand_in_kernel_ran(const char* kernel, std::uint64_t start_ns, std::uint64_t end_ns) {
    for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}) {
        if (state.enabled.contains(kind)) {
            const char* name = state.kernel_names.emplace(kernel).first->c_str();
            emit(CUpti_ActivityKernel9{.kind = kind, .start = start_ns, .end = end_ns, .name = name});
        }
    }
}

void cupti::initialise() {
    if (void* library = ::dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW)) {
        reinterpret_cast<int (*)()>(::dlsym(library, "InitializeInjection"))();
    }
    for (const std::uint32_t number : {0U, 1U}) {
        emit(CUpti_ActivityDevice5{.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                                   .numMultiprocessors = 132,
                                   .maxWarpsPerMultiprocessor = 64,
                                   .maxSharedMemoryPerMultiprocessor = 233472,
                                   .maxRegistersPerMultiprocessor = 65536,
                                   .computeCapabilityMajor = 9,
                                   .id = number,
                                   .uuid = {{static_cast<char>(number)}},
                                   .name = "Mock GPU",
                                   .isCudaVisible = 1});
    }
}

void cupti::hold() {
    state.held = true;
}

void cupti::take_records() {
    const std::lock_guard lock(state.mutex);
    state.taken = true;
}

void cupti::launch(const char* kernel, std::uint32_t device, std::uint64_t length_ns) {
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, kernel);
    if (state.enabled.empty()) {
        return;
    }
    emit(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                               .registersPerThread = 32,
                               .start = state.now_ns,
                               .end = state.now_ns + length_ns,
                               .deviceId = device,
                               .gridX = 100000,
                               .gridY = 1,
                               .gridZ = 1,
                               .blockX = 32,
                               .blockY = 1,
                               .blockZ = 1,
                               .name = kernel});
    state.now_ns += length_ns + 1000;
}

void cupti::synchronise() {
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback, void* /*user*/) {
    log_call("cuptiSubscribe");
    state.on_call = state.held ? nullptr : callback;
    return state.held ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    log_call("cuptiActivityRegisterCallbacks");
    state.request = request;
    state.complete = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
    log_call("cuptiActivityFlushAll flag " + std::to_string(flag));
    const std::lock_guard lock(state.mutex);
    while (!state.records.empty() && !state.taken) {
        std::uint8_t* buffer = nullptr;
        std::size_t size = 0;
        std::size_t most = 0;
        state.request(&buffer, &size, &most);
        const std::size_t filled = state.records.copy(reinterpret_cast<char*>(buffer), size);
        state.records.erase(0, filled);
        state.complete(nullptr, 0, buffer, size, filled);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled, CUpti_Activity** record) {
    std::uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_bytes;
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return next < buffer + filled ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t call, const char** name) {
    *name = call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel     ? "cuLaunchKernel"
            : call == CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize ? "cuCtxSynchronize"
                                                               : "cuInit";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    log_call("cuptiActivityEnable kind " + std::to_string(kind));
    state.enabled.insert(kind);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    log_call("cuptiActivityDisable kind " + std::to_string(kind));
    state.enabled.erase(kind);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*parameters*/) {
    log_call("cuptiProfilerInitialize");
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
    *text = "an error of the stand-in";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*call*/) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/, std::size_t* dropped) {
    *dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetLastError() {
    return CUPTI_SUCCESS;
}
