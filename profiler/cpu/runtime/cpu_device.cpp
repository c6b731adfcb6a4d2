#include "profiler/cpu/runtime/cpu_device.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/memory.hpp"
#include "profiler/base/processors.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cpu/runtime/cpu_module.hpp"
#include "profiler/cpu/runtime/host_info.hpp"

#include <cstdio>
#include <cstring>

namespace gputune::cpu {
namespace {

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

std::unique_ptr<Device> open_device(const std::string& spec) {
    return std::make_unique<CpuDevice>(spec, processors_of(spec));
}

} // namespace gputune::cpu
