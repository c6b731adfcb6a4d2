#include "profiler/cpu/runtime/cpu_device.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cpu/runtime/cpu_module.hpp"

#include "profiler/base/files.hpp"
#include "profiler/cpu/kernel_abi.hpp"
#include <cstdio>
#include <cstring>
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

/// Bytes of a copy, or elements of a comparison, that are worth handing to another core.
constexpr std::uint64_t bulk_turn = 1U << 18U;

class CpuDevice final : public Device {
public:
    CpuDevice(const std::string& spec, const std::vector<int>& processors)
        : info_(describe_host(spec, processors.size())), cores_(std::make_shared<Cores>(processors)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }
    std::unique_ptr<Module> load(const Binary& binary) override { return load_module(cores_, binary); }

    Memory allocate(std::size_t bytes, const std::string& name) override {
        if (bytes > bulk_turn && bytes > free_bytes()) {
            throw KernelFailure(Status::limits,
                                fmt::format("there is no room for buffer '{}': it needs {}, and {} are free", name,
                                            format_bytes(bytes), format_bytes(free_bytes())),
                                Cause::out_of_memory);
        }
        auto memory =
            std::make_shared<GuardedMemory>(bytes, fmt::format("buffer '{}' ({})", name, format_bytes(bytes)));
        const auto release = [cores = cores_, memory](std::byte*) { cores->pool.drain(); };
        return {.data = {memory->data(), release}, .size = bytes, .guard_before = GuardedMemory::lead};
    }

    [[nodiscard]] std::size_t free_bytes() const override { return memory_room().available; }

    std::shared_ptr<void> pin(std::span<std::byte> host) override {
        return {host.data(), [cores = cores_](void*) { cores->pool.drain(); }};
    }

    void copy(std::byte* to, const std::byte* from, std::size_t bytes, int stream) override {
        queue_bulk(stream, bytes, [=](std::size_t, std::uint64_t begin, std::uint64_t end) {
            std::memcpy(to + begin, from + begin, end - begin);
        });
    }

    void fill(std::byte* to, std::uint8_t value, std::size_t bytes) override {
        queue_bulk(0, bytes, [=](std::size_t, std::uint64_t begin, std::uint64_t end) {
            std::memset(to + begin, value, end - begin);
        });
    }

    std::vector<Difference> compare(std::span<const Comparison> comparisons) override {
        // Parts are added up in a fixed order, so that a sum does not depend on which core took which.
        std::vector<std::vector<Difference>> parts(comparisons.size());
        for (std::size_t index = 0; index < comparisons.size(); ++index) {
            parts[index].resize(comparisons[index].count / bulk_turn + 1);
            queue_bulk(0, comparisons[index].count, [&, index](std::size_t, std::uint64_t begin, std::uint64_t end) {
                parts[index][begin / bulk_turn] = compare_on_host(comparisons[index], begin, end);
            });
        }
        run_queued();
        std::vector<Difference> differences(comparisons.size());
        for (std::size_t index = 0; index < comparisons.size(); ++index) {
            for (const Difference& part : parts[index]) {
                merge_into(differences[index], part);
            }
        }
        return differences;
    }

    /// The last level is shared with other programs, and too large to sweep before every launch.
    void flush_cache() override {}

    void mark(int stream) override {
        cores_->pool.queue(stream, {.run = [](std::size_t, std::uint64_t, std::uint64_t) {}, .timed = true});
    }

    void wait_for(int /*stream*/, int /*other*/) override { cores_->pool.drain(); }

    std::vector<Span> finish() override {
        run_queued();
        return cores_->pool.take_spans();
    }

private:
    void queue_bulk(int stream, std::size_t count, decltype(Task::run) run) {
        cores_->pool.queue(stream, {.run = std::move(run), .count = count, .turn = bulk_turn});
    }

    void run_queued() {
        cores_->pool.drain();
        std::fflush(stdout);
    }

    DeviceInfo info_;
    std::shared_ptr<Cores> cores_;
};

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

std::unique_ptr<Device> open_device(const std::string& spec) {
    return std::make_unique<CpuDevice>(spec, processors_of(spec));
}

} // namespace gputune::cpu
