#pragma once

#include "profiler/cuda/runtime/library.hpp"

#include <cuda.h>

namespace gputune {

struct Driver {
    Library library;
    GPUTUNE_IMPORT(cuInit);
    GPUTUNE_IMPORT(cuGetErrorName);
    GPUTUNE_IMPORT(cuGetErrorString);
    GPUTUNE_IMPORT(cuDriverGetVersion);
    GPUTUNE_IMPORT(cuDeviceGet);
    GPUTUNE_IMPORT(cuDeviceGetCount);
    GPUTUNE_IMPORT(cuDeviceGetName);
    // Before CUDA 13, the plain name gives every MIG instance the UUID of its whole GPU.
    GPUTUNE_IMPORT(cuDeviceGetUuid_v2);
    GPUTUNE_IMPORT(cuDeviceGetAttribute);
    GPUTUNE_IMPORT(cuDeviceTotalMem);
    GPUTUNE_IMPORT(cuDevicePrimaryCtxRetain);
    GPUTUNE_IMPORT(cuDevicePrimaryCtxRelease);
    GPUTUNE_IMPORT(cuCtxSetCurrent);
    GPUTUNE_IMPORT(cuCtxGetCurrent);
    GPUTUNE_IMPORT(cuCtxGetDevice);
    GPUTUNE_IMPORT(cuCtxSynchronize);
    GPUTUNE_IMPORT(cuMemAlloc);
    GPUTUNE_IMPORT(cuMemFree);
    GPUTUNE_IMPORT(cuMemGetInfo);
    GPUTUNE_IMPORT(cuMemHostRegister);
    GPUTUNE_IMPORT(cuMemHostUnregister);
    GPUTUNE_IMPORT(cuMemcpyAsync);
    GPUTUNE_IMPORT(cuMemsetD8Async);
    GPUTUNE_IMPORT(cuModuleLoadData);
    GPUTUNE_IMPORT(cuModuleUnload);
    GPUTUNE_IMPORT(cuModuleGetFunction);
    GPUTUNE_IMPORT(cuModuleGetGlobal);
    GPUTUNE_IMPORT(cuFuncSetAttribute);
    GPUTUNE_IMPORT(cuLaunchKernel);
    GPUTUNE_IMPORT(cuLaunchCooperativeKernel);
    GPUTUNE_IMPORT(cuStreamCreateWithPriority);
    GPUTUNE_IMPORT(cuStreamDestroy);
    GPUTUNE_IMPORT(cuStreamSynchronize);
    GPUTUNE_IMPORT(cuStreamWaitEvent);
    GPUTUNE_IMPORT(cuEventCreate);
    GPUTUNE_IMPORT(cuEventDestroy);
    GPUTUNE_IMPORT(cuEventRecord);
    GPUTUNE_IMPORT(cuEventElapsedTime);
};

/// Opens libcuda at the first call, but does not initialise it. Throws SystemError.
const Driver& driver();

/// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)"
std::string describe_result(CUresult result);

/// Throws SystemError, naming the call.
void check_driver(CUresult result, std::string_view call);

} // namespace gputune

#define GPUTUNE_CU(function, ...) ::gputune::check_driver(::gputune::driver().function(__VA_ARGS__), #function)
