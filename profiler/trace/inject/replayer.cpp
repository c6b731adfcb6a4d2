#include "profiler/trace/inject/replayer.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/nvidia_calls.hpp"

#include <cupti.h>

namespace gputune::trace {
namespace {

/// The other launch calls start with the same parameters as cuLaunchKernel.
cuLaunchKernel_params launch_of(CUpti_CallbackId call, const void* parameters) {
    if (call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx || call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz) {
        const auto& extended = *static_cast<const cuLaunchKernelEx_params*>(parameters);
        const CUlaunchConfig config = extended.config != nullptr ? *extended.config : CUlaunchConfig{};
        return {extended.f,       config.gridDimX,  config.gridDimY,  config.gridDimZ,
                config.blockDimX, config.blockDimY, config.blockDimZ, config.sharedMemBytes};
    }
    cuLaunchKernel_params launch{};
    std::memcpy(&launch, parameters, offsetof(cuLaunchKernel_params, hStream));
    return launch;
}

std::uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute, CUdevice device) {
    int value = 0;
    // The runtime launches a CUkernel through the same parameter.
    if (DRIVER_FUNCTION(cuFuncGetAttribute)(&value, attribute, function) != CUDA_SUCCESS) {
        DRIVER_FUNCTION(cuKernelGetAttribute)(&value, attribute, reinterpret_cast<CUkernel>(function), device);
    }
    return value;
}

} // namespace

Replayer::Replayer(const std::string& pattern, Writer& writer, RecordConverter& converter)
    : filter_(pattern), writer_(writer), converter_(converter) {}

bool Replayer::wants(const char* name, std::uint32_t device, std::int64_t threads) {
    constexpr int first_few = 2;
    const auto [entry, is_new] = histories_.try_emplace({device, name});
    History& history = entry->second;
    if (is_new) {
        // A collective kernel waits for its peers, which do not replay their launches.
        const std::string plain = demangled(name);
        history.wanted = filter_.matches(plain) && plain.find("nccl") == std::string::npos &&
                         plain.find("nvshmem") == std::string::npos;
    }
    // A small warm-up says little about the launches that follow it.
    if (!history.wanted || (history.replays >= first_few && threads < 4 * history.most_threads)) {
        return false;
    }
    ++history.replays;
    history.most_threads = std::max(history.most_threads, threads);
    return true;
}

void Replayer::before_launch(CUpti_CallbackId call, const CUpti_CallbackData& data) {
    constexpr int most_failures = 3;
    const cuLaunchKernel_params launch = launch_of(call, data.functionParams);
    const std::uint64_t grid = pack_grid(launch.gridDimX, launch.gridDimY, launch.gridDimZ);
    CUdevice device = 0;
    try {
        if (failures_in_a_row_ >= most_failures || data.symbolName == nullptr ||
            driver().cuCtxGetDevice(&device) != CUDA_SUCCESS ||
            !wants(data.symbolName, device,
                   std::min(volume(unpack_grid(grid)), std::int64_t{1} << 40U) * launch.blockDimX) ||
            driver().cuCtxSynchronize() != CUDA_SUCCESS) {
            return;
        }
        const Operation operation{.device = static_cast<std::uint32_t>(device),
                                  .block = {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                                  .registers = attribute_of(launch.f, CU_FUNC_ATTRIBUTE_NUM_REGS, device),
                                  .static_shared = attribute_of(launch.f, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, device),
                                  .dynamic_shared = launch.sharedMemBytes,
                                  .local_bytes = attribute_of(launch.f, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, device)};
        replay_ = {grid, writer_.operation(operation, data.symbolName)};
        session_.emplace(ReplayBy::cupti).start();
        converter_.ignore(data.correlationId);
    } catch (const SystemError& error) {
        give_up(error.what());
    }
}

bool Replayer::after_launch(const CUpti_CallbackData& data) {
    if (!session_) {
        return false;
    }
    std::string metrics;
    const bool launched = *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
    try {
        session_->stop();
        if (launched) {
            for (const auto& [name, value] : session_->result().values) {
                metrics += fmt::format("{} {}\n", name, value);
            }
        }
        failures_in_a_row_ = 0;
    } catch (const SystemError& error) {
        give_up(error.what());
    }
    session_.reset();
    if (launched) {
        writer_.add(replay_, metrics);
    }
    return true;
}

void Replayer::give_up(const std::string& reason) {
    session_.reset();
    ++failures_in_a_row_;
    writer_.add(Tag::note, "no hardware counters: " + reason);
}

} // namespace gputune::trace
