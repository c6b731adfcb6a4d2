#include "profiler/cpu/runtime/cpu_module.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cpu/kernel_abi.hpp"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

namespace gputune::cpu {
namespace {

void check_link(LLVMErrorRef error) {
    if (error != nullptr) {
        const std::unique_ptr<char, void (*)(char*)> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
        throw SystemError("cannot link the kernel: {}", message.get());
    }
}

void prepare_process() {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    if (dlopen("libmvec.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr) {
        throw SystemError("the CPU device needs glibc's vector math library: {}", dlerror());
    }
}

template <class Function>
LLVMOrcCSymbolMapPair service(LLVMOrcLLJITRef linker, const char* name, Function* function) {
    return {LLVMOrcLLJITMangleAndIntern(linker, name),
            {reinterpret_cast<LLVMOrcExecutorAddress>(function), {LLVMJITSymbolGenericFlagsExported, 0}}};
}

/// A GPU hands out shared memory in steps of this size, and faults only past the last step.
constexpr std::size_t shared_step = 128;

struct alignas(argument_alignment) ArgumentUnit {
    std::array<std::byte, argument_alignment> bytes;
};

std::vector<ArgumentUnit> pack_arguments(const std::vector<std::string>& arguments) {
    std::vector<ArgumentUnit> units;
    for (const std::string& argument : arguments) {
        const std::size_t first = units.size();
        units.resize(first + round_up(argument.size(), argument_alignment) / argument_alignment);
        std::memcpy(units.data() + first, argument.data(), argument.size());
    }
    return units;
}

/// Deferred atomic additions are safe only if a kernel's pointer arguments do not alias.
bool repeats_a_pointer(const std::vector<ArgumentUnit>& arguments) {
    std::vector<std::uint64_t> words(arguments.size() * argument_alignment / sizeof(std::uint64_t));
    std::memcpy(words.data(), arguments.data(), words.size() * sizeof(std::uint64_t));
    std::erase_if(words, [](std::uint64_t word) { return word >> 32U == 0 || word >> 57U != 0; });
    std::ranges::sort(words);
    return std::ranges::adjacent_find(words) != words.end();
}

class CpuModule final : public Module {
public:
    CpuModule(std::shared_ptr<Cores> cores, const Binary& binary)
        : cores_(std::move(cores)), object_(binary.code), states_(cores_->pool.cores()) {
        for (std::size_t index = 0; index < binary.kernels.size(); ++index) {
            kernels_.push_back(*static_cast<const KernelRecord*>(object_.find(kernel_record_name(index))));
            reserve_frames(kernels_.back().frame_bytes);
        }
    }
    CpuModule(const CpuModule&) = delete;
    CpuModule& operator=(const CpuModule&) = delete;
    ~CpuModule() override { cores_->pool.drain(); }

    std::byte* symbol(std::size_t index) override {
        return *static_cast<std::byte* const*>(object_.find(symbol_record_name(index)));
    }

    void launch(const KernelCall& call) override {
        const KernelRecord& kernel = kernels_.at(call.kernel);
        if (static_cast<std::uint64_t>(volume(call.block)) != kernel.threads) {
            throw SystemError("a kernel compiled for blocks of {} threads was launched with {}", kernel.threads,
                              volume(call.block));
        }
        const std::size_t shared = kernel.dynamic_shared_offset + call.shared;
        if (shared > max_shared_bytes) {
            throw KernelFailure(Status::limits, fmt::format("needs {} bytes of shared memory, and the limit is {}",
                                                            shared, max_shared_bytes));
        }
        const BlockRange range = call.range.value_or(BlockRange{.count = call.grid});
        Launch launch{kernel.run, pack_arguments(call.arguments), call.grid, range, round_up(shared, shared_step)};
        launch.aliased = repeats_a_pointer(launch.arguments);
        cores_->pool.queue(call.stream, {.run = [this, launch = std::move(launch)](
                                                    std::size_t core, std::uint64_t begin,
                                                    std::uint64_t end) { run_blocks(launch, core, begin, end); },
                                         .count = static_cast<std::uint64_t>(volume(range.count)),
                                         .turn = kernel.blocks_per_turn,
                                         .timed = call.timed});
    }

    WorkCount take_counts() override {
        cores_->pool.drain();
        WorkCount total;
        for (CoreState& core : states_) {
            const WorkCount counts = std::exchange(core.state.counts, {});
            total.half_flops += counts.half_flops;
            total.float_flops += counts.float_flops;
            total.double_flops += counts.double_flops;
            total.bytes_read += counts.bytes_read;
            total.bytes_written += counts.bytes_written;
        }
        return total;
    }

private:
    struct Launch {
        RowFunction run;
        std::vector<ArgumentUnit> arguments;
        Extent grid;
        BlockRange range;
        std::size_t shared;
        bool aliased = false;
    };

    /// Aligned to avoid false sharing.
    struct alignas(128) CoreState {
        LaunchState state;
    };

    void reserve_frames(std::size_t bytes) {
        for (std::unique_ptr<GuardedMemory>& frame : cores_->frames) {
            if (!frame || frame->size() < bytes) {
                frame = std::make_unique<GuardedMemory>(round_up(bytes, 4096), "the threads' local arrays");
                std::memset(frame->data(), 0, frame->size());
            }
        }
    }

    void run_blocks(const Launch& launch, std::size_t core, std::uint64_t begin, std::uint64_t end) {
        LaunchState& state = states_[core].state;
        std::ranges::copy(launch.grid, state.grid.begin());
        state.pending = launch.aliased ? nullptr : &cores_->pending_sums[core];
        std::byte* shared = cores_->shared_memory[core].data() + max_shared_bytes - launch.shared;
        if (begin == 0) {
            // A kernel that counts on zeros, or on what the last launch left, is wrong on a GPU.
            std::memset(shared, reference_poison, launch.shared);
        }
        const auto& [first, count] = launch.range;
        while (begin < end) {
            const std::uint64_t x = begin % count[0];
            const std::uint64_t row = begin / count[0];
            const std::uint64_t length = std::min<std::uint64_t>(end - begin, count[0] - x);
            launch.run(reinterpret_cast<const std::byte*>(launch.arguments.data()), &state, shared,
                       cores_->frames[core]->data(), first[0] + x, first[0] + x + length, first[1] + row % count[1],
                       first[2] + row / count[1]);
            begin += length;
        }
        cores_->pending_sums[core].flush();
    }

    std::shared_ptr<Cores> cores_;
    LinkedObject object_;
    std::vector<KernelRecord> kernels_;
    std::vector<CoreState> states_;
};

} // namespace

void LinkedObject::Unlink::operator()(LLVMOrcOpaqueLLJIT* linker) const {
    LLVMConsumeError(LLVMOrcDisposeLLJIT(linker));
}

LinkedObject::LinkedObject(const std::string& code) {
    [[maybe_unused]] static const bool prepared = (prepare_process(), true);
    LLVMOrcLLJITRef linker = nullptr;
    check_link(LLVMOrcCreateLLJIT(&linker, nullptr));
    linker_.reset(linker);

    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(linker);
    std::array services{service(linker, print_service, kernel_print),
                        service(linker, fail_service, kernel_fail),
                        service(linker, assert_service, kernel_assert),
                        service(linker, add_32_service, PendingSums::add<std::uint32_t>),
                        service(linker, add_64_service, PendingSums::add<std::uint64_t>),
                        service(linker, add_float_service, PendingSums::add<float>),
                        service(linker, add_double_service, PendingSums::add<double>)};
    check_link(LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(services.data(), services.size())));
    check_link(LLVMOrcLLJITAddObjectFile(
        linker, library, LLVMCreateMemoryBufferWithMemoryRangeCopy(code.data(), code.size(), "kernel")));
}

const void* LinkedObject::find(const std::string& name) const {
    LLVMOrcExecutorAddress address = 0;
    check_link(LLVMOrcLLJITLookup(linker_.get(), &address, name.c_str()));
    return reinterpret_cast<const void*>(address);
}

Cores::Cores(const std::vector<int>& processors)
    : pool(processors), frames(processors.size()), pending_sums(processors.size()) {
    for (std::size_t core = 0; core < processors.size(); ++core) {
        shared_memory.emplace_back(max_shared_bytes, "the block's shared memory");
    }
}

std::unique_ptr<Module> load_module(std::shared_ptr<Cores> cores, const Binary& binary) {
    return std::make_unique<CpuModule>(std::move(cores), binary);
}

} // namespace gputune::cpu
