#include "profiler/cuda/handles.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/device.hpp"

namespace gputune {

void check_kernel(CUresult result, std::string_view call) {
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_LAUNCH_FAILED: throw KernelFailure(Status::crash, describe_result(result));
    case CUDA_ERROR_LAUNCH_TIMEOUT: throw KernelFailure(Status::timeout, describe_result(result), Cause::toolchain);
    case CUDA_ERROR_OUT_OF_MEMORY: throw KernelFailure(Status::limits, describe_result(result), Cause::out_of_memory);
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE: throw KernelFailure(Status::limits, describe_result(result));
    default: check_driver(result, call);
    }
}

Owned<CUmodule> load_module(const void* image) {
    CUmodule module = nullptr;
    const CUresult result = driver().cuModuleLoadData(&module, image);
    if (result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_SOURCE ||
        result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        throw SystemError("the driver cannot load the compiled code: {}. Update the driver, or build and run gputune "
                          "with a CUDA toolkit that is no newer than it and supports this GPU",
                          describe_result(result));
    }
    check_kernel(result, "cuModuleLoadData");
    return Owned<CUmodule>(module);
}

Owned<CUevent> make_event(CUevent_flags flags) {
    CUevent event = nullptr;
    GPUTUNE_CU_KERNEL(cuEventCreate, &event, flags);
    return Owned<CUevent>(event);
}

CUfunction function_of(CUmodule module, const std::string& name) {
    CUfunction function = nullptr;
    GPUTUNE_CU_KERNEL(cuModuleGetFunction, &function, module, name.c_str());
    return function;
}

std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes, const std::string& name) {
    CUdeviceptr address = 0;
    const CUresult result = driver().cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        throw KernelFailure(Status::limits,
                            fmt::format("the GPU has no room for the {} of {}", format_bytes(bytes), name),
                            Cause::out_of_memory);
    }
    check_kernel(result, "cuMemAlloc");
    return {reinterpret_cast<std::byte*>(address), [](std::byte* start) { driver().cuMemFree(device_pointer(start)); }};
}

} // namespace gputune
