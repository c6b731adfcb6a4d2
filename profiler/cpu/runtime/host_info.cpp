#include "profiler/cpu/runtime/host_info.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"
#include "profiler/base/memory.hpp"
#include "profiler/base/processors.hpp"
#include "profiler/cpu/kernel_abi.hpp"
#include "profiler/cpu/runtime/cpu_module.hpp"

#include <llvm/Config/llvm-config.h>
#include <unistd.h>

namespace gputune::cpu {
namespace {

/// Returns an x86-64 ABI level, not a model name: a virtual machine may lack features that its model implies.
std::string instruction_set() {
    if (const auto chosen = environment_variable("GPUTUNE_CPU_ARCH")) {
        const bool runs = (*chosen == "x86-64-v4" && __builtin_cpu_supports("avx512vl")) ||
                          (*chosen == "x86-64-v3" && __builtin_cpu_supports("avx2"));
        if (!runs) {
            throw SystemError("GPUTUNE_CPU_ARCH is '{}'; it must be x86-64-v3 (AVX2) or x86-64-v4 (AVX-512), and one "
                              "that this processor has",
                              *chosen);
        }
        return *chosen;
    }
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        return "x86-64-v4";
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        return "x86-64-v3";
    }
    throw SystemError("the CPU device needs a processor with AVX2 and FMA");
}

} // namespace

DeviceInfo describe_host(const std::string& spec, std::size_t cores) {
    DeviceInfo info;
    info.kind = DeviceKind::cpu;
    info.spec = spec;
    info.name = cpu_device_name(spec);
    info.architecture = instruction_set();
    info.compiler = "clang " LLVM_VERSION_STRING;
    info.timer = "steady clock";
    info.sms = static_cast<int>(cores);
    info.max_shared = max_shared_bytes;
    info.shared_per_sm = max_shared_bytes;
    info.cache_bytes = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    info.memory_bytes = static_cast<std::int64_t>(memory_room().total);
    info.copy_engines = cores > 1 ? 1 : 0;
    info.clock_hz = std::strtod(proc_field("/proc/cpuinfo", "cpu MHz").c_str(), nullptr) * 1e6;
    info.parameters.push_back({lanes_setting, {0, 16, 64}});
    if (cores > 1) {
        info.parameters.push_back({blocks_setting, {0, 1}});
    }
    return info;
}

} // namespace gputune::cpu
