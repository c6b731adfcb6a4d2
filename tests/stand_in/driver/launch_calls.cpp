// The driver's calls that launch kernels.

#include "profiler/cuda/ptx_slicing.hpp"
#include "tests/stand_in/cupti/cupti.hpp"
#include "tests/stand_in/driver/calls.hpp"
#include "tests/stand_in/driver/gpu.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>

using namespace gputune;
using namespace gputune::stand_in;

namespace {

/// Where no kernel runs, nothing is known of one, and it is taken to have no parameters and no static shared memory.
const Build& build_for(Context& context, Function& function, const Extent& block) {
    const std::pair key(block, function.module->variable_addresses.size());
    if (!function.builds.contains(key)) {
        BuildRequest request{.source = function.module->source, .kernels = {function.name}, .block = block};
        for (const auto& [name, address] : function.module->variable_addresses) {
            request.variables.push_back(name);
        }
        function.builds.emplace(key, runs_kernels() ? context.executor.build(request) : Build{.kernels = {{}}});
    }
    return function.builds.at(key);
}

/// These do not depend on the block, so any size will do.
const Resources& resources_of(Context& context, Function& function) {
    return build_for(context, function, {gpu::warp_size, 1, 1}).kernels.front().resources;
}

void require_possible_shape(const KernelCall& call) {
    for (std::size_t axis = 0; axis < call.grid.size(); ++axis) {
        require(call.grid[axis] >= 1 && call.grid[axis] <= gpu::max_grid[axis]);
        require(call.block[axis] >= 1 && call.block[axis] <= gpu::max_block[axis]);
    }
    require(volume(call.block) <= gpu::threads_per_block);
}

/// Registers would limit this too, but the stand-in does not know them.
std::int64_t blocks_that_fit(const KernelCall& call, const Resources& resources) {
    const std::int64_t warps = (volume(call.block) + gpu::warp_size - 1) / gpu::warp_size;
    return gpu::sms * std::min<std::int64_t>(
                          {gpu::blocks_per_sm, gpu::threads_per_sm / gpu::warp_size / warps,
                           gpu::shared_per_sm / (call.shared + resources.static_shared + gpu::reserved_shared)});
}

/// The rewritten PTX of a sliced build does not run. The CPU device is given the range of blocks that it would act on.
void take_arguments(KernelCall& call, const CompiledKernel& kernel, bool sliced, void** arguments) {
    require(arguments != nullptr || (kernel.parameters.empty() && !sliced));
    note("arguments");
    for (const Slot& parameter : kernel.parameters) {
        call.arguments.emplace_back(static_cast<const char*>(*arguments++), parameter.size);
        note(std::to_string(parameter.size));
    }
    if (sliced) {
        const auto& [first, grid] = *static_cast<const SliceArgument*>(*arguments);
        call.range = {.first = {first[0], first[1], first[2]}, .count = call.grid};
        call.grid = {grid[0], grid[1], grid[2]};
        note(fmt::format("from block {} of {}", fmt::join(first, ","), fmt::join(grid, "x")));
    }
}

/// The rewritten PTX of a counting build does not run either, so it has only the counts that the CPU device takes.
void add_counts(std::span<std::byte> totals, const WorkCount& work) {
    auto words = std::bit_cast<std::array<std::uint64_t, sizeof work / sizeof(std::uint64_t)>>(work);
    auto* sums = reinterpret_cast<std::uint64_t*>(totals.data());
    std::transform(words.begin(), words.end(), sums, sums, std::plus());
}

std::uint64_t duration_ns(const WorkCount& work) {
    return gpu::least_kernel_ns +
           std::max((work.bytes_read + work.bytes_written) / gpu::bytes_per_ns,
                    (work.half_flops + work.float_flops + work.double_flops) / gpu::flops_per_ns);
}

/// The driver does not link to CUPTI, so that a machine can be without it.
void tell_cupti(const std::string& kernel, std::uint64_t start_ns, std::uint64_t end_ns) {
    const std::unique_ptr<void, int (*)(void*)> cupti(::dlopen(CUPTI_SONAME, RTLD_LAZY | RTLD_NOLOAD), ::dlclose);
    if (void* function = cupti ? ::dlsym(cupti.get(), "stand_in_kernel_ran") : nullptr) {
        reinterpret_cast<decltype(&stand_in_kernel_ran)>(function)(kernel.c_str(), start_ns, end_ns);
    }
}

void launch_kernel(Context& context, CUfunction handle, KernelCall call, CUstream stream_handle, void** arguments,
                   bool cooperative) {
    const std::shared_ptr<Function> function = context.functions.at(handle);
    Stream& stream = *context.streams.at(stream_handle);
    note(fmt::format("{} grid {} block {} shared {} stream {}", function->name, fmt::join(call.grid, "x"),
                     fmt::join(call.block, "x"), call.shared, stream.number()));
    require_possible_shape(call);
    const Build& build = build_for(context, *function, call.block);
    const Resources& resources = build.kernels.front().resources;
    require(resources.max_threads == 0 || volume(call.block) <= resources.max_threads);
    require(call.shared <=
            function->dynamic_shared_allowed.value_or(gpu::shared_without_opting_in - resources.static_shared));
    require(!cooperative || volume(call.grid) <= blocks_that_fit(call, resources),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    take_arguments(call, build.kernels.front(), function->module->source.sliced && runs_kernels(), arguments);

    stream.queue(context.now_ns, [&context, function, id = build.id, call](std::uint64_t queued_ns) {
        const LoadedModule& module = *function->module;
        const WorkCount work =
            runs_kernels()
                ? context.executor.launch({id, call, module.variable_addresses, context.memory.allocation_sizes()})
                : WorkCount{};
        if (module.counts_address) {
            add_counts(context.memory.bytes_at(*module.counts_address, sizeof work), work);
        }
        const std::uint64_t start_ns = queued_ns + gpu::launch_latency_ns;
        tell_cupti(function->name, start_ns, start_ns + duration_ns(work));
        return start_ns + duration_ns(work);
    });
}

} // namespace

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
    return serve_in_context("cuFuncGetAttribute", [&](Context& context) {
        const Resources& resources = resources_of(context, *context.functions.at(handle));
        switch (attribute) {
        case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = resources.registers; break;
        case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = static_cast<int>(resources.static_shared); break;
        case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = static_cast<int>(resources.local_bytes); break;
        default: throw Refused{CUDA_ERROR_INVALID_VALUE, "the stand-in driver has no value for this attribute"};
        }
    });
}

/// The stand-in loads no libraries, so no CUkernel is valid.
CUresult cuKernelGetAttribute(int* /*value*/, CUfunction_attribute /*attribute*/, CUkernel /*kernel*/,
                              CUdevice /*device*/) {
    return serve("cuKernelGetAttribute", [] { throw Refused{CUDA_ERROR_INVALID_HANDLE}; });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    return serve_in_context("cuFuncSetAttribute", [&](Context& context) {
        Function& function = *context.functions.at(handle);
        note(fmt::format("{} attribute {} value {}", function.name, static_cast<int>(attribute), value));
        require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
        require(value >= 0 && value + resources_of(context, function).static_shared <= gpu::shared_per_block);
        function.dynamic_shared_allowed = value;
    });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** arguments,
                        void** extra) {
    return serve_in_context("cuLaunchKernel", [&](Context& context) {
        // gputune never packs arguments itself, and a driver refuses them given both ways.
        require(extra == nullptr);
        launch_kernel(context, function,
                      {.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .shared = shared},
                      stream, arguments, false);
    });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void** arguments) {
    return serve_in_context("cuLaunchCooperativeKernel", [&](Context& context) {
        launch_kernel(context, function,
                      {.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .shared = shared},
                      stream, arguments, true);
    });
}
