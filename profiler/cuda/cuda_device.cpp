#include "profiler/cuda/cuda_device.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/counters/range_session.hpp"
#include "profiler/cuda/cuda_compiler.hpp"
#include "profiler/cuda/cuda_device.hpp"
#include "profiler/cuda/gpu_info.hpp"
#include "profiler/cuda/partitions.hpp"
#include "profiler/cuda/support.hpp"
#include "profiler/cuda/timer.hpp"

#include "profiler/cuda/ptx_counting.hpp"
#include "profiler/cuda/ptx_slicing.hpp"
#include <algorithm>
#include <future>
#include <map>

namespace gputune {
namespace {

/// A multiple of 256, so that a buffer keeps the alignment that cudaMalloc promises.
constexpr std::size_t guard_band_bytes = std::size_t{64} * 1024;

[[noreturn]] void refuse_to_start(const DeviceInfo& info, std::string_view why) {
    throw SystemError(
        "cannot start on {}: {}. Check with nvidia-smi that other programs leave room on it, and that its "
        "compute mode lets gputune in",
        info.spec, why);
}

/// The primary context and the objects that belong to it. Creating it takes a good part of a second.
class Context {
public:
    Context(CUdevice device, const DeviceInfo& info) : context_(retain(device, info), ReleaseContext{device}) {
        make_current();
        support_.emplace(info, stream(0));
    }

    void make_current() const { GPUTUNE_CU(cuCtxSetCurrent, context_.get()); }
    SupportKernels& support() { return *support_; }
    CUstream stream(int index) {
        Owned<CUstream>& kept = streams_[index];
        if (const std::optional<Partition> partition = partition_of(index); partition && !kept) {
            kept = partitions_.make_stream(*partition);
        } else if (!kept) {
            // The driver clamps a priority to its supported range. Lower numbers have higher priority.
            constexpr int first_of_all = -100;
            CUstream created = nullptr;
            GPUTUNE_CU_KERNEL(cuStreamCreateWithPriority, &created, CU_STREAM_NON_BLOCKING,
                              index == urgent_stream ? first_of_all : 0);
            kept.reset(created);
        }
        return kept.get();
    }

    /// A wait captures the event's latest record, so one event can be reused for all waits.
    void wait_for(int waiting, int other) {
        if (!reached_) {
            reached_ = make_event(CU_EVENT_DISABLE_TIMING);
        }
        GPUTUNE_CU_KERNEL(cuEventRecord, reached_.get(), stream(other));
        GPUTUNE_CU_KERNEL(cuStreamWaitEvent, stream(waiting), reached_.get(), 0);
    }

private:
    struct ReleaseContext {
        CUdevice device;
        void operator()(CUcontext /*context*/) const { driver().cuDevicePrimaryCtxRelease(device); }
    };

    static CUcontext retain(CUdevice device, const DeviceInfo& info) {
        CUcontext context = nullptr;
        if (const CUresult result = driver().cuDevicePrimaryCtxRetain(&context, device); result != CUDA_SUCCESS) {
            refuse_to_start(info, describe_result(result));
        }
        return context;
    }

    std::unique_ptr<CUctx_st, ReleaseContext> context_;
    Partitions partitions_;
    std::map<int, Owned<CUstream>> streams_;
    Owned<CUevent> reached_;
    std::optional<SupportKernels> support_;
};

class CudaDevice : public Device, LaunchQueue {
public:
    explicit CudaDevice(int ordinal) {
        std::future<std::string> compilers = std::async(std::launch::async, cuda_compiler_versions);
        if (const int count = count_gpus(); ordinal >= count) {
            throw SystemError("there is no cuda:{}: the driver shows {} (see `gputune devices`)", ordinal,
                              count_of(count, "GPU"));
        }
        CUdevice device = 0;
        GPUTUNE_CU(cuDeviceGet, &device, ordinal);
        info_ = describe_gpu(device, ordinal);
        choose_timer();
        // The parent can start compiling as soon as it knows the device, so it does not wait for the context.
        starting_ = std::async(std::launch::async, [device, info = info_] {
            try {
                return std::make_unique<Context>(device, info);
            } catch (const KernelFailure& failure) {
                // No user kernel has run yet, so running out of memory is a system error, not a failed trial.
                refuse_to_start(info, failure.what());
            }
        });
        info_.compiler = compilers.get();
    }

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    std::unique_ptr<Module> load(const Binary& binary) override {
        context();
        return load_cuda_module(binary, *this);
    }

    Memory allocate(std::size_t bytes, const std::string& name) override {
        context();
        const std::shared_ptr<std::byte> whole = allocate_on_gpu(bytes + 2 * guard_band_bytes, name);
        return {{whole, whole.get() + guard_band_bytes}, bytes, guard_band_bytes, guard_band_bytes};
    }

    [[nodiscard]] std::size_t free_bytes() const override {
        context();
        std::size_t free = 0;
        std::size_t total = 0;
        GPUTUNE_CU_KERNEL(cuMemGetInfo, &free, &total);
        return free;
    }

    std::shared_ptr<void> pin(std::span<std::byte> host) override {
        context();
        GPUTUNE_CU_KERNEL(cuMemHostRegister, host.data(), host.size(), 0);
        return {host.data(), [](void* start) { driver().cuMemHostUnregister(start); }};
    }

    void copy(std::byte* to, const std::byte* from, std::size_t bytes, int index) override {
        if (bytes > 0) {
            GPUTUNE_CU_KERNEL(cuMemcpyAsync, device_pointer(to), device_pointer(from), bytes, stream(index));
        }
    }

    void fill(std::byte* to, std::uint8_t value, std::size_t bytes) override {
        if (bytes > 0) {
            GPUTUNE_CU_KERNEL(cuMemsetD8Async, device_pointer(to), value, bytes, stream(0));
        }
    }

    std::vector<Difference> compare(std::span<const Comparison> comparisons) override {
        return context().support().compare(comparisons);
    }

    void flush_cache() override {
        if (cold_cache_) {
            context().support().flush_cache();
        }
    }

    void allow_overlap(bool allowed) override {
        if (cupti_ && allowed != overlapping_) {
            cupti_->pause(allowed);
        }
        overlapping_ = allowed;
    }

    void mark(int index) override {
        events_->time(stream(index), [] {});
    }

    void wait_for(int index, int other) override { context().wait_for(index, other); }

    CounterReading read_counters(const std::function<void()>& restore, const std::function<void()>& launch) override {
        // CUPTI cannot trace and profile at once, and a time taken under the profiler means nothing.
        const bool was_overlapping = overlapping_;
        allow_overlap(true);
        timing_ = false;
        const auto resume_timing = [&] {
            timing_ = true;
            allow_overlap(was_overlapping);
        };
        CounterReading reading;
        try {
            reading = gputune::read_counters(restore, launch);
        } catch (const KernelFailure& failure) {
            // After any other failure the worker exits.
            if (failure.status() == Status::limits) {
                resume_timing();
            }
            throw;
        }
        resume_timing();
        return reading;
    }

    std::vector<Span> finish() override {
        context();
        GPUTUNE_CU_KERNEL(cuCtxSynchronize);
        return timer().collect();
    }

private:
    void choose_timer() {
        const std::string chosen = environment_variable("GPUTUNE_TIMER").value_or("cupti");
        if (chosen != "cupti" && chosen != "cupti-concurrent" && chosen != "events") {
            throw InputError("GPUTUNE_TIMER is '{}', and must be cupti, cupti-concurrent or events", chosen);
        }
        info_.timer = chosen;
        try {
            cupti_ = chosen == "events" ? nullptr : make_cupti_timer(chosen == "cupti-concurrent");
        } catch (const SystemError& error) {
            info_.timer = "events";
            info_.notes.push_back(fmt::format(
                "Times come from CUDA events, which add a few microseconds, since CUPTI is missing or taken: {}.",
                error.what()));
        }
        info_.timer += cold_cache_ ? "" : ", warm cache";
    }

    Context& context() const {
        if (!context_) {
            context_ = starting_.get();
            context_->make_current();
        }
        return *context_;
    }

    Timer& timer() { return cupti_ && !overlapping_ ? *cupti_ : *events_; }
    CUstream stream(int index) override { return context().stream(index); }
    void time(CUstream on, const std::function<void()>& launch) override {
        timing_ ? timer().time(on, launch) : launch();
    }

    DeviceInfo info_;
    bool cold_cache_ = !environment_variable("GPUTUNE_WARM_CACHE");
    bool overlapping_ = false;
    bool timing_ = true;
    mutable std::future<std::unique_ptr<Context>> starting_;
    mutable std::unique_ptr<Context> context_;
    std::unique_ptr<Timer> cupti_;
    std::unique_ptr<Timer> events_ = make_event_timer();
};

/// Checks a call in which only the configuration's values can be invalid.
void check_shape(CUresult result, std::string_view call) {
    if (result == CUDA_ERROR_INVALID_VALUE) {
        throw KernelFailure(Status::limits, "the driver refuses this grid, block and shared memory for this kernel");
    }
    check_kernel(result, call);
}

class CudaModule : public Module {
public:
    CudaModule(const Binary& binary, LaunchQueue& queue) : queue_(queue), module_(load_module(binary.code.data())) {
        for (const CompiledKernel& kernel : binary.kernels) {
            kernels_.push_back({function_of(module_.get(), kernel.lowered_name), kernel.cooperative});
        }
        for (const CompiledSymbol& symbol : binary.symbols) {
            symbols_.push_back(address_of(symbol.lowered_name.c_str()));
        }
    }

    std::byte* symbol(std::size_t index) override { return reinterpret_cast<std::byte*>(symbols_.at(index)); }

    void launch(const KernelCall& call) override {
        Kernel& kernel = kernels_.at(call.kernel);
        // The 48 KiB that need no opting in include the static part, so it is simplest always to opt in.
        if (call.shared > kernel.shared_allowed) {
            check_shape(driver().cuFuncSetAttribute(kernel.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                    static_cast<int>(call.shared)),
                        "cuFuncSetAttribute");
            kernel.shared_allowed = call.shared;
        }
        std::vector<void*> arguments;
        arguments.reserve(call.arguments.size() + 1);
        for (const std::string& bytes : call.arguments) {
            arguments.push_back(const_cast<char*>(bytes.data()));
        }
        // The driver reads only as many arguments as the kernel takes, and only a sliced build takes this one.
        const BlockRange range = call.range.value_or(BlockRange{.count = call.grid});
        SliceArgument slice{};
        std::ranges::copy(range.first, slice.first.begin());
        std::ranges::copy(call.grid, slice.grid.begin());
        arguments.push_back(&slice);
        CUstream stream = queue_.stream(call.stream);
        const auto launch_with = [&](auto function, auto... extra) {
            return function(kernel.function, range.count[0], range.count[1], range.count[2], call.block[0],
                            call.block[1], call.block[2], call.shared, stream, arguments.data(), extra...);
        };
        const auto queue_it = [&] {
            check_shape(kernel.cooperative ? launch_with(driver().cuLaunchCooperativeKernel)
                                           : launch_with(driver().cuLaunchKernel, nullptr),
                        "cuLaunchKernel");
        };
        call.timed ? queue_.time(stream, queue_it) : queue_it();
    }

    WorkCount take_counts() override {
        const CUdeviceptr counts = address_of(counts_symbol);
        CUstream stream = queue_.stream(0);
        WorkCount total;
        GPUTUNE_CU_KERNEL(cuMemcpyAsync, device_pointer(&total), counts, sizeof total, stream);
        GPUTUNE_CU_KERNEL(cuMemsetD8Async, counts, 0, sizeof total, stream);
        GPUTUNE_CU_KERNEL(cuStreamSynchronize, stream);
        return total;
    }

private:
    struct Kernel {
        CUfunction function;
        bool cooperative;
        std::int64_t shared_allowed = 0;
    };

    CUdeviceptr address_of(const char* name) const {
        CUdeviceptr address = 0;
        GPUTUNE_CU_KERNEL(cuModuleGetGlobal, &address, nullptr, module_.get(), name);
        return address;
    }

    LaunchQueue& queue_;
    Owned<CUmodule> module_;
    std::vector<Kernel> kernels_;
    std::vector<CUdeviceptr> symbols_;
};

} // namespace

std::unique_ptr<Device> open_cuda_device(int ordinal) {
    return std::make_unique<CudaDevice>(ordinal);
}

std::unique_ptr<Module> load_cuda_module(const Binary& binary, LaunchQueue& queue) {
    return std::make_unique<CudaModule>(binary, queue);
}

} // namespace gputune
