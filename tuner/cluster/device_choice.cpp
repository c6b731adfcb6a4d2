#include "tuner/cluster/device_choice.hpp"

#include "profiler/base/files.hpp"
#include "profiler/base/processors.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/worker.hpp"

#include <sched.h>

#include <algorithm>
#include <sstream>

namespace gputune::cluster {
namespace {

/// The threads that later start workers are children of the main one, and inherit its cores.
void bind_to_core(int core) {
    cpu_set_t one{};
    CPU_SET(core, &one);
    if (::sched_setaffinity(0, sizeof one, &one) != 0 || ::sched_setaffinity(::getpid(), sizeof one, &one) != 0) {
        throw_errno(fmt::format("cannot bind this rank to core {}", core));
    }
}

RankDevice open_cpu(const std::string& spec, double launch_timeout_ms, const RankPlacement& placement) {
    const std::vector<int> cores = processors_of(spec);
    const int core = cores[placement.index_on_cores % cores.size()];
    // Bind the rank's compilers to its core too, so that they cannot disturb another rank's times.
    if (cores.size() == 1 || placement.count_on_cores > 1) {
        bind_to_core(core);
    }
    return {open_executor("cpu", launch_timeout_ms), fmt::format("core {} of {}", core, hello_from_here("").host)};
}

} // namespace

std::vector<std::string> device_specs(const std::string& option) {
    if (option == "all") {
        std::vector<std::string> all = default_device() == "cpu" ? std::vector<std::string>{"cpu"} : list_gpus();
        if (all.empty()) {
            throw SystemError("NVIDIA's driver shows no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
        }
        return all;
    }
    std::vector<std::string> specs;
    std::istringstream parts((option.empty() ? default_device() : option) + ",");
    for (std::string part; std::getline(parts, part, ',');) {
        const std::string spec = checked_device_spec(std::string(trim(part)));
        if (std::ranges::find(specs, spec) != specs.end()) {
            throw InputError("--device names {} twice, and kernels that share a device would slow each other down",
                             spec);
        }
        specs.push_back(spec);
    }
    return specs;
}

RankDevice open_rank_device(const std::string& option, double launch_timeout_ms, const RankPlacement& placement) {
    const std::vector<std::string> specs = device_specs(option.empty() ? "all" : option);
    const std::string& spec = specs.at(placement.index % specs.size());
    RankDevice opened;
    if (spec.starts_with("cpu")) {
        opened = open_cpu(spec, launch_timeout_ms, placement);
    } else {
        opened.executor = open_executor(spec, launch_timeout_ms, placement.count_on_cores);
        opened.unit = list_gpu_uuids().at(std::stoul(spec.substr(spec.find(':') + 1)));
    }
    const DeviceInfo& device = opened.executor->info();
    opened.toolchain = fmt::format("{} {} {}", device.architecture, device.compiler,
                                   hash_bytes(read_file(worker_program(spec.substr(0, spec.find(':'))))));
    return opened;
}

} // namespace gputune::cluster
