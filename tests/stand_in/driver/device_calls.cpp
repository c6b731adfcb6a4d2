// The driver's calls for devices and contexts.

#include "tests/stand_in/driver/calls.hpp"
#include "tests/stand_in/driver/gpu.hpp"

#include <cstdio>

using namespace gputune::stand_in;

namespace {

CUresult serve_for_device(const char* name, CUdevice device, const std::function<void()>& body) {
    return serve(name, [&] {
        require(device == 0, CUDA_ERROR_INVALID_DEVICE);
        body();
    });
}

template <class Value>
void give(Value* result, std::type_identity_t<Value> value) {
    require(result != nullptr);
    *result = value;
}

int value_of(CUdevice_attribute attribute) {
    constexpr int khz_per_ghz = 1'000'000;
    constexpr int flops_per_sm_cycle = 256;
    constexpr int bus_bytes = 4;
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return gpu::architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return gpu::architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return gpu::sms;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return gpu::warp_size;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return gpu::threads_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return gpu::threads_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: return gpu::max_block[0];
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return gpu::max_block[1];
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return gpu::max_block[2];
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return gpu::max_grid[0];
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: return gpu::max_grid[1];
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return gpu::max_grid[2];
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return gpu::shared_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return gpu::shared_per_sm;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return gpu::reserved_shared;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 1 << 20;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 2;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: return 0;
    // The clocks give the peak rates that launches are timed by.
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return gpu::flops_per_ns * khz_per_ghz / gpu::sms / flops_per_sm_cycle;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return gpu::bytes_per_ns * khz_per_ghz / bus_bytes / 2;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return bus_bytes * 8;
    default: throw Refused{CUDA_ERROR_INVALID_VALUE, "the stand-in driver has no value for this attribute"};
    }
}

} // namespace

CUresult cuInit(unsigned flags) {
    return serve_before_init("cuInit", [&] {
        require(flags == 0);
        require(!gpu::is("unready"), CUDA_ERROR_SYSTEM_NOT_READY);
        driver_state().initialised = true;
    });
}

CUresult cuDriverGetVersion(int* version) {
    return serve_before_init("cuDriverGetVersion", [&] { give(version, CUDA_VERSION); });
}

CUresult cuDeviceGetCount(int* count) {
    return serve("cuDeviceGetCount", [&] { give(count, 1); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return serve_for_device("cuDeviceGet", ordinal, [&] { give(device, ordinal); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
    return serve_for_device("cuDeviceGetName", device, [&] {
        require(name != nullptr && length > 0);
        std::snprintf(name, length, "Stand-in GPU");
    });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
    return serve_for_device("cuDeviceGetUuid", device, [&] { give(uuid, {"stand-in"}); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    return serve_for_device("cuDeviceGetAttribute", device, [&] {
        note(std::to_string(attribute));
        give(value, value_of(attribute));
    });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
    return serve_for_device("cuDeviceTotalMem", device, [&] { give(bytes, gpu::memory_bytes); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return serve_for_device("cuDevicePrimaryCtxRetain", device, [&] {
        require(context != nullptr);
        require(!gpu::is("exclusive"), CUDA_ERROR_DEVICE_UNAVAILABLE);
        DriverState& state = driver_state();
        if (state.primary_references++ == 0) {
            state.primary = state.contexts.add();
        }
        *context = state.primary;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return serve_for_device("cuDevicePrimaryCtxRelease", device, [&] {
        DriverState& state = driver_state();
        require(state.primary_references > 0, CUDA_ERROR_INVALID_CONTEXT);
        if (--state.primary_references == 0) {
            state.contexts.remove(state.primary);
        }
    });
}

/// gputune never calls this. The tests do, to get handles of another context, and every driver has this version.
extern "C" [[gnu::visibility("default")]] CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/,
                                                                  CUdevice device) {
    return serve_for_device("cuCtxCreate", device, [&] {
        give(context, driver_state().contexts.add());
        current_context() = *context;
    });
}

CUresult cuCtxSetCurrent(CUcontext context) {
    return serve("cuCtxSetCurrent", [&] {
        require(context == nullptr || driver_state().contexts.all().contains(context), CUDA_ERROR_INVALID_CONTEXT);
        current_context() = context;
    });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    return serve("cuCtxGetCurrent", [&] { give(context, current_context()); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
    return serve_in_context("cuCtxGetDevice", [&](Context& /*context*/) { give(device, 0); });
}

CUresult cuCtxSynchronize() {
    return serve_in_context("cuCtxSynchronize", [](Context& context) {
        context.wait_for_all();
        require(!gpu::is("leaking"), CUDA_ERROR_TENSOR_MEMORY_LEAK);
    });
}
