// A stand-in for libcuda.so.1. Its one GPU has the host's memory and runs no code. MOCK_GPU names what is wrong with
// it.

#include "tests/inject/mock/mock.hpp"

#include <cuda.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

namespace {

bool gpu_is(std::string_view state) {
    const char* chosen = std::getenv("MOCK_GPU");
    return chosen != nullptr && state == chosen;
}

void* host_address(CUdeviceptr address) {
    return reinterpret_cast<void*>(address);
}

} // namespace

#define QUOTED(name) #name
/// Under the symbol that cuda.h turns the name into.
#define RETURNS(name, result)                                                                                          \
    CUresult mock_##name() __asm__(QUOTED(name));                                                                      \
    CUresult mock_##name() {                                                                                           \
        return result;                                                                                                 \
    }

RETURNS(cuDevicePrimaryCtxRetain, gpu_is("exclusive") ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS)
RETURNS(cuModuleLoadData, gpu_is("old") ? CUDA_ERROR_INVALID_IMAGE : CUDA_SUCCESS)
RETURNS(cuCtxSynchronize, gpu_is("leaking") ? CUDA_ERROR_TENSOR_MEMORY_LEAK : CUDA_SUCCESS)
RETURNS(cuGetErrorName, CUDA_ERROR_INVALID_VALUE)
RETURNS(cuGetErrorString, CUDA_ERROR_INVALID_VALUE)
RETURNS(cuDeviceGet, CUDA_SUCCESS)
RETURNS(cuDeviceGetUuid_v2, CUDA_SUCCESS)
RETURNS(cuDevicePrimaryCtxRelease, CUDA_SUCCESS)
RETURNS(cuCtxSetCurrent, CUDA_SUCCESS)
RETURNS(cuCtxGetCurrent, CUDA_SUCCESS)
RETURNS(cuCtxGetDevice, CUDA_SUCCESS)
RETURNS(cuMemHostRegister, CUDA_SUCCESS)
RETURNS(cuMemHostUnregister, CUDA_SUCCESS)
RETURNS(cuModuleUnload, CUDA_SUCCESS)
RETURNS(cuModuleGetGlobal, CUDA_SUCCESS)
RETURNS(cuFuncGetAttribute, CUDA_SUCCESS)
RETURNS(cuFuncSetAttribute, CUDA_SUCCESS)
RETURNS(cuStreamCreateWithPriority, CUDA_SUCCESS)
RETURNS(cuStreamDestroy, CUDA_SUCCESS)
RETURNS(cuStreamSynchronize, CUDA_SUCCESS)
RETURNS(cuStreamWaitEvent, CUDA_SUCCESS)
RETURNS(cuEventCreate, CUDA_SUCCESS)
RETURNS(cuEventDestroy, CUDA_SUCCESS)
RETURNS(cuEventRecord, CUDA_SUCCESS)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned /*flags*/) {
#ifdef WITH_CUPTI
    if (gpu_is("profiled")) {
        mock::hold_cupti();
    }
#endif
    return gpu_is("unready") ? CUDA_ERROR_SYSTEM_NOT_READY : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
    std::strncpy(name, "Mock GPU", length);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
    static const std::map<CUdevice_attribute, int> values = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 2},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472}};
    *value = values.contains(attribute) ? values.at(attribute) : 1024;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
    *bytes = std::size_t{1} << 30U;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
    cuDeviceTotalMem(free, 0);
    return cuDeviceTotalMem(total, 0);
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
    *address = gpu_is("full") ? 0 : reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1));
    return *address == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    std::free(host_address(address));
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
    std::memcpy(host_address(to), host_address(from), bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream /*stream*/) {
    std::memset(host_address(to), value, bytes);
    return CUDA_SUCCESS;
}

/// A function is known by its name.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
    *function = reinterpret_cast<CUfunction>(::strdup(name));
    return CUDA_SUCCESS;
}

/// CUPTI says that every launch takes 2 ms.
CUresult cuLaunchKernel([[maybe_unused]] CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, CUstream, void**, void**) {
#ifdef WITH_CUPTI
    mock::launch(reinterpret_cast<const char*>(function), 0, 2'000'000);
#endif
    return CUDA_SUCCESS;
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned, unsigned,
                                   unsigned, unsigned, CUstream, void**) {
    return blocks > 2 ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
                      : cuLaunchKernel(function, blocks, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
}

/// Events say 3 ms.
CUresult cuEventElapsedTime(float* ms, CUevent /*start*/, CUevent /*end*/) {
    *ms = 3;
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
