#pragma once

// Kernels run in a process of their own, the executor. It alone has device memory at the addresses that the driver
// hands out, so a program faults if it reads through a device pointer, and a kernel faults if it reads the host's.

#include "profiler/device/device.hpp"
#include "tests/stand_in/common/module_source.hpp"

#include <map>
#include <variant>

namespace gputune::stand_in {

/// The addresses of device memory, in a part of the address space that Linux and the sanitisers leave empty.
constexpr std::uint64_t first_device_address = std::uint64_t{1} << 45U;
constexpr std::uint64_t device_address_bytes = std::uint64_t{1} << 38U;

/// The descriptors on which the executor finds its channel, and the file that holds device memory.
constexpr int executor_channel_number = 3;
constexpr int device_memory_number = 4;

/// The CPU device compiles for one block size, so a module's source is built for each that a kernel is launched with.
struct BuildRequest {
    ModuleSource source;
    std::vector<std::string> kernels; ///< These and the variables have the names that they have in the cubin.
    Extent block{};
    std::vector<std::string> variables;
};

struct Build {
    std::size_t id = 0;
    std::vector<CompiledKernel> kernels;
    std::map<std::string, std::string> initial_values; ///< Of those of the request's variables that the build has.
};

struct LaunchRequest {
    std::size_t build = 0;
    KernelCall call;
    std::map<std::string, std::uint64_t> variable_addresses;
    std::map<std::uint64_t, std::uint64_t> allocation_sizes; ///< By address. Every other device address faults.
};

/// The reason why the CPU device cannot do what was asked.
struct Unsupported {
    std::string reason;
};

using ExecutorRequest = std::variant<BuildRequest, LaunchRequest>;
using ExecutorReply = std::variant<Build, WorkCount, Unsupported>;

} // namespace gputune::stand_in
