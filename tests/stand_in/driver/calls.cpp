#include "tests/stand_in/driver/calls.hpp"

#include "tests/stand_in/common/call_log.hpp"

#include <mutex>

namespace gputune::stand_in {
namespace {

thread_local std::string logged_line;
thread_local Refused last_refusal;

/// Null for a code that the stand-in never returns.
const char* name_of(CUresult code) {
#define NAMED(name) {name, #name}
    static const std::map<CUresult, const char*> names = {NAMED(CUDA_SUCCESS),
                                                          NAMED(CUDA_ERROR_ASSERT),
                                                          NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED),
                                                          NAMED(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE),
                                                          NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE),
                                                          NAMED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED),
                                                          NAMED(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED),
                                                          NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
                                                          NAMED(CUDA_ERROR_INVALID_CONTEXT),
                                                          NAMED(CUDA_ERROR_INVALID_DEVICE),
                                                          NAMED(CUDA_ERROR_INVALID_HANDLE),
                                                          NAMED(CUDA_ERROR_INVALID_IMAGE),
                                                          NAMED(CUDA_ERROR_INVALID_VALUE),
                                                          NAMED(CUDA_ERROR_LAUNCH_FAILED),
                                                          NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES),
                                                          NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU),
                                                          NAMED(CUDA_ERROR_NOT_FOUND),
                                                          NAMED(CUDA_ERROR_NOT_INITIALIZED),
                                                          NAMED(CUDA_ERROR_NOT_READY),
                                                          NAMED(CUDA_ERROR_OUT_OF_MEMORY),
                                                          NAMED(CUDA_ERROR_SYSTEM_NOT_READY),
                                                          NAMED(CUDA_ERROR_TENSOR_MEMORY_LEAK),
                                                          NAMED(CUDA_ERROR_UNKNOWN)};
#undef NAMED
    return names.contains(code) ? names.at(code) : nullptr;
}

} // namespace

DriverState& driver_state() {
    // It is never destroyed, since a program may call the driver from its own destructors.
    static DriverState& state = *new DriverState;
    return state;
}

CUcontext& current_context() {
    thread_local CUcontext current = nullptr;
    return current;
}

void note(std::string_view words) {
    logged_line.append(" ").append(words);
}

CUresult serve_before_init(const char* name, const std::function<void()>& body) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    logged_line = name;
    try {
        body();
        log_call(logged_line);
        return CUDA_SUCCESS;
    } catch (const Refused& refused) {
        last_refusal = refused;
    } catch (const std::exception& error) {
        last_refusal = {CUDA_ERROR_UNKNOWN, std::string("the stand-in driver failed: ") + error.what()};
    }
    log_call(logged_line + " -> " + name_of(last_refusal.code));
    return last_refusal.code;
}

CUresult serve(const char* name, const std::function<void()>& body) {
    return serve_before_init(name, [&] {
        require(driver_state().initialised, CUDA_ERROR_NOT_INITIALIZED);
        body();
    });
}

CUresult serve_in_context(const char* name, const std::function<void(Context&)>& body) {
    return serve(name, [&] {
        require(current_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
        Context& context = *driver_state().contexts.at(current_context(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
        if (context.fault) {
            throw Refused(*context.fault);
        }
        try {
            body(context);
        } catch (const Refused& refused) {
            if (refused.sticky) {
                context.fault = refused;
            }
            throw;
        }
    });
}

} // namespace gputune::stand_in

using namespace gputune::stand_in;

CUresult cuGetErrorName(CUresult code, const char** name) {
    *name = name_of(code);
    return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char** text) {
    const bool has_reason = last_refusal.code == code && !last_refusal.reason.empty();
    *text = has_reason ? last_refusal.reason.c_str() : name_of(code);
    return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
