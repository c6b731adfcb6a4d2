#include "profiler/cuda/cuda_module.hpp"

#include "profiler/cuda/ptx_counting.hpp"
#include "profiler/cuda/ptx_slicing.hpp"

#include <algorithm>

namespace gputune {
namespace {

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

std::unique_ptr<Module> load_cuda_module(const Binary& binary, LaunchQueue& queue) {
    return std::make_unique<CudaModule>(binary, queue);
}

} // namespace gputune
