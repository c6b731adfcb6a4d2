#include "profiler/device/occupancy.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#ifdef GPUTUNE_HAS_CUDA
#include <cuda_occupancy.h>
#endif

#include <algorithm>
#include <cstdlib>

namespace gputune {
namespace {

struct ArchitectureLimits {
    int capability;
    int threads_per_sm;
    int shared_kib_per_sm;
    int typical_sms;
    int typical_cache_mib;
};

constexpr std::array<ArchitectureLimits, 11> architectures{{{75, 1024, 64, 40, 4},
                                                            {80, 2048, 164, 108, 40},
                                                            {86, 1536, 100, 82, 6},
                                                            {87, 1536, 164, 16, 4},
                                                            {89, 1536, 100, 128, 72},
                                                            {90, 2048, 228, 132, 50},
                                                            {100, 2048, 228, 148, 126},
                                                            {103, 2048, 228, 148, 126},
                                                            {110, 1536, 228, 20, 32},
                                                            {120, 1536, 100, 170, 96},
                                                            {121, 1536, 100, 48, 24}}};

} // namespace

int capability_of(const std::string& architecture) {
    return architecture.starts_with("sm_") ? std::atoi(architecture.c_str() + 3) : 0;
}

#ifdef GPUTUNE_HAS_CUDA
Occupancy occupancy_of(const DeviceInfo& device, const Resources& resources, std::int64_t threads_per_block,
                       std::int64_t dynamic_shared) {
    if (device.kind != DeviceKind::cuda || threads_per_block < 1 || threads_per_block > device.max_threads_per_block) {
        return {};
    }
    cudaOccDeviceProp limits;
    limits.computeMajor = capability_of(device.architecture) / 10;
    limits.computeMinor = capability_of(device.architecture) % 10;
    limits.maxThreadsPerBlock = device.max_threads_per_block;
    limits.maxThreadsPerMultiprocessor = device.max_threads_per_sm;
    limits.regsPerBlock = device.registers_per_sm;
    limits.regsPerMultiprocessor = device.registers_per_sm;
    limits.warpSize = device.warp_size;
    limits.sharedMemPerBlock = std::size_t{48} * 1024;
    limits.sharedMemPerMultiprocessor = device.shared_per_sm;
    limits.numSms = device.sms;
    limits.sharedMemPerBlockOptin = device.max_shared;
    limits.reservedSharedMemPerBlock = device.reserved_shared;

    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = device.max_threads_per_block;
    kernel.numRegs = resources.registers;
    kernel.sharedSizeBytes = resources.static_shared;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = dynamic_shared;
    kernel.numBlockBarriers = resources.barriers;

    const cudaOccDeviceState state;
    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &kernel, &state, static_cast<int>(threads_per_block),
                                                dynamic_shared) != CUDA_OCC_SUCCESS) {
        return {};
    }
    const std::int64_t warps = (threads_per_block + device.warp_size - 1) / device.warp_size;
    Occupancy occupancy{result.activeBlocksPerMultiprocessor};
    occupancy.share =
        static_cast<double>(occupancy.blocks_per_sm * warps * device.warp_size) / device.max_threads_per_sm;
    constexpr std::array<std::pair<unsigned, const char*>, 5> causes{{{OCC_LIMIT_WARPS, "block size"},
                                                                      {OCC_LIMIT_REGISTERS, "registers"},
                                                                      {OCC_LIMIT_SHARED_MEMORY, "shared memory"},
                                                                      {OCC_LIMIT_BLOCKS, "blocks per SM"},
                                                                      {OCC_LIMIT_BARRIERS, "barriers"}}};
    const auto* cause =
        std::ranges::find_if(causes, [&](const auto& one) { return result.limitingFactors & one.first; });
    if (occupancy.share < 1 && cause != causes.end()) {
        occupancy.limited_by = cause->second;
    }
    return occupancy;
}
#else
Occupancy occupancy_of(const DeviceInfo&, const Resources&, std::int64_t, std::int64_t) {
    return {};
}
#endif

DeviceInfo describe_architecture(const std::string& architecture) {
    const auto* known = std::ranges::find(architectures, capability_of(architecture), &ArchitectureLimits::capability);
    if (known == architectures.end()) {
        std::vector<std::string> names;
        names.reserve(architectures.size());
        for (const ArchitectureLimits& limits : architectures) {
            names.push_back(fmt::format("sm_{}", limits.capability));
        }
        throw InputError("'{}' is not an architecture that gputune knows: choose from {}", architecture,
                         join(names, ", "));
    }
    DeviceInfo device{.kind = DeviceKind::cuda, .name = architecture, .architecture = architecture};
    device.sms = known->typical_sms;
    device.cache_bytes = std::int64_t{known->typical_cache_mib} << 20;
    device.max_threads_per_sm = known->threads_per_sm;
    device.shared_per_sm = std::int64_t{known->shared_kib_per_sm} * 1024;
    device.reserved_shared = known->capability >= 80 ? 1024 : 0;
    device.max_shared = device.shared_per_sm - device.reserved_shared;
    return device;
}

} // namespace gputune
