// Compiles and runs the stand-in driver's kernels on the CPU device. A kernel that faults ends this process.
// With --precompile, it compiles gputune's support kernels, which are slow to compile and which every worker loads.

#include "profiler/base/error.hpp"
#include "profiler/cpu/compiler/cpu_compiler.hpp"
#include "profiler/cpu/runtime/cpu_device.hpp"
#include "profiler/device/signature_probe.hpp"
#include "profiler/protocol/channel.hpp"
#include "profiler/protocol/codec.hpp"
#include "tests/stand_in/executor/cpu_request.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <csignal>
#include <cstring>

namespace gputune::stand_in {
namespace {

using Binaries = std::map<Hash, Binary>;

/// With one core, blocks run in order and a sum of atomics always rounds alike.
std::unique_ptr<Device> open_one_core() {
    cpu_set_t allowed;
    ::sched_getaffinity(0, sizeof allowed, &allowed);
    std::unique_ptr<Device> device = cpu::open_device("cpu:0");
    // The device has just moved this thread to the first core, where tests that run together would all queue.
    ::sched_setaffinity(0, sizeof allowed, &allowed);
    // The driver tells faults apart by the exit status, and a core dump would only waste time.
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
        std::signal(signal, [](int raised) { ::_exit(128 + raised); });
    }
    return device;
}

class Executor {
public:
    explicit Executor(Binaries precompiled) : binaries_(std::move(precompiled)) {}

    [[nodiscard]] const Binaries& binaries() const { return binaries_; }

    const Binary& compile(const BuildRequest& build) {
        const CompileRequest request = cpu_request_for(build);
        const Hash key = Hasher().add(device_->info().architecture).add(encode_value(request).bytes).finish();
        if (!binaries_.contains(key)) {
            CompileResult result = compiler_->compile(request);
            if (!result.binary) {
                throw InputError("{}", result.log);
            }
            binaries_.emplace(key, std::move(*result.binary));
        }
        return binaries_.at(key);
    }

    ExecutorReply answer(const BuildRequest& request) {
        const Binary& binary = compile(request);
        Build build{.id = loaded_.size(), .kernels = binary.kernels};
        Loaded& loaded = loaded_.emplace_back(Loaded{device_->load(binary)});
        // The two compilers mangle some names differently, so variables are paired by their names in the source.
        for (const std::string& name : request.variables) {
            for (std::size_t index = 0; index < binary.symbols.size(); ++index) {
                if (variable_name(binary.symbols[index].lowered_name) == variable_name(name)) {
                    const std::span bytes(reinterpret_cast<char*>(loaded.module->symbol(index)),
                                          binary.symbols[index].size);
                    loaded.variables.emplace(name, bytes);
                    build.initial_values.emplace(name, std::string(bytes.begin(), bytes.end()));
                }
            }
        }
        return build;
    }

    /// Each build has its own copy of a module's variables, so they are brought from device memory and put back.
    ExecutorReply answer(const LaunchRequest& request) {
        allow_only(request.allocation_sizes);
        const Loaded& loaded = loaded_.at(request.build);
        for (const auto& [name, bytes] : loaded.variables) {
            std::memcpy(bytes.data(), reinterpret_cast<void*>(request.variable_addresses.at(name)), bytes.size());
        }
        loaded.module->launch(request.call);
        device_->finish();
        for (const auto& [name, bytes] : loaded.variables) {
            std::memcpy(reinterpret_cast<void*>(request.variable_addresses.at(name)), bytes.data(), bytes.size());
        }
        return loaded.module->take_counts();
    }

private:
    struct Loaded {
        std::unique_ptr<Module> module;
        std::map<std::string, std::span<char>> variables;
    };

    void allow_only(const std::map<std::uint64_t, std::uint64_t>& allocation_sizes) {
        const auto protect_difference = [](const auto& these, const auto& but_not_these, int protection) {
            for (const auto& [address, size] : these) {
                if (!but_not_these.contains(address) &&
                    ::mprotect(reinterpret_cast<void*>(address), size, protection) != 0) {
                    throw_errno("cannot protect device memory");
                }
            }
        };
        protect_difference(allowed_, allocation_sizes, PROT_NONE);
        protect_difference(allocation_sizes, allowed_, PROT_READ | PROT_WRITE);
        allowed_ = allocation_sizes;
    }

    std::unique_ptr<Device> device_ = open_one_core();
    std::unique_ptr<Compiler> compiler_ = cpu::open_compiler(device_->info().architecture);
    Binaries binaries_;
    std::vector<Loaded> loaded_;
    std::map<std::uint64_t, std::uint64_t> allowed_;
};

/// What is not compiled here is compiled when it is launched. So another block size only costs time, and a failure is
/// left for the tests to report, and does not stop the build.
void precompile_support_kernels() {
    Binaries binaries;
    try {
        Executor executor({});
        for (const char* kernel : {"gputune_support_compare", "gputune_support_flush"}) {
            executor.compile({.source = support_kernels_source(), .kernels = {kernel}, .block = {256, 1, 1}});
        }
        binaries = executor.binaries();
    } catch (const Error& error) {
        fmt::print(stderr, "warning: the stand-in driver cannot run the support kernels: {}\n", error.what());
    }
    write_file(PRECOMPILED_FILE, encode_value(binaries).bytes);
}

void serve_driver() {
    if (::mmap(reinterpret_cast<void*>(first_device_address), device_address_bytes, PROT_NONE,
               MAP_SHARED | MAP_FIXED_NOREPLACE, device_memory_number, 0) == MAP_FAILED) {
        throw_errno("cannot map device memory");
    }
    Executor executor(decode_value<Binaries>({read_file(PRECOMPILED_FILE)}));
    const Channel channel{Descriptor(executor_channel_number)};
    while (const std::optional<Packet> packet = channel.receive()) {
        ExecutorReply reply;
        try {
            reply = std::visit([&](const auto& request) { return executor.answer(request); },
                               decode_value<ExecutorRequest>(*packet));
        } catch (const std::exception& error) {
            reply = Unsupported{error.what()};
        }
        static_cast<void>(channel.send(encode_value(reply)));
    }
}

} // namespace
} // namespace gputune::stand_in

int main(int argc, char** argv) {
    if (argc > 1 && std::string_view(argv[1]) == "--precompile") {
        gputune::stand_in::precompile_support_kernels();
    } else {
        gputune::stand_in::serve_driver();
    }
}
