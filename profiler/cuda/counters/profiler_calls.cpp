#include "profiler/cuda/counters/profiler_calls.hpp"

#include "profiler/base/error.hpp"

namespace gputune {

void load_profiler_libraries() {
    cupti_library().preload_neighbours("libnvperf_");
}

std::string counter_refusal(CUptiResult result, const char* call) {
    // CUDA 12 has no dedicated error code for an unknown chip.
    if (result == invalid_chip_name ||
        (result == CUPTI_ERROR_INVALID_PARAMETER && std::string_view(call) == "cuptiProfilerHostInitialize")) {
        return "this CUPTI does not know the GPU. Install a newer CUDA toolkit";
    }
    switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        return "the driver keeps them for administrators (ERR_NVGPUCTRPERM). Run as root, in a container with "
               "--cap-add SYS_ADMIN, or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "this virtual GPU does not expose them. Its host must enable profiling for the virtual machine";
    case CUPTI_ERROR_HARDWARE_BUSY:
        return "another program holds them. Stop other profilers, and pause DCGM with `dcgmi profile --pause`";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_DISABLED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
        return "another profiler holds CUPTI in this process. Run without Nsight or torch.profiler";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
        return "confidential computing hides them. Use a GPU in another mode";
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED: return "mining cards have none. Use another GPU";
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED: return "this MIG instance does not expose them. Use a whole GPU";
    case CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED: return "they do not work under SLI. Turn SLI off";
    case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED:
        return "this WSL does not expose them. Use Windows 11, and allow them in the NVIDIA Control Panel";
    case CUPTI_ERROR_NOT_INITIALIZED:
        return "CUPTI could not start its profiler. It needs libnvperf_host.so and libnvperf_target.so beside it, "
               "and a driver as new as the toolkit";
    default: break;
    }
    return fmt::format("{}. The usual causes are a lack of privileges (run as root, or load the nvidia "
                       "module with NVreg_RestrictProfilingToAdminUsers=0), another profiler such as DCGM, and MPS",
                       describe_cupti_failure(result, call));
}

void check_profiler_call(CUptiResult result, const char* call) {
    if (result != CUPTI_SUCCESS) {
        throw SystemError("{}", counter_refusal(result, call));
    }
}

} // namespace gputune
