// The driver's calls that load modules and find their functions and variables.

#include "profiler/cuda/ptx_counting.hpp"
#include "tests/stand_in/driver/calls.hpp"
#include "tests/stand_in/driver/gpu.hpp"

#include <cstring>

using namespace gputune;
using namespace gputune::stand_in;

namespace {

bool is_fatbin(const void* image) {
    return std::strncmp(static_cast<const char*>(image), "\x50\xed\x55\xba", 4) == 0;
}

LoadedModule module_from_cubin(Context& context, const void* image) {
    require(is_cubin(image), CUDA_ERROR_INVALID_IMAGE);
    require(architecture_of_cubin(image) == gpu::architecture, CUDA_ERROR_NO_BINARY_FOR_GPU);
    const std::optional<ModuleSource> source = read_source(source_file_of(image));
    if (!source && runs_kernels()) {
        throw Refused{CUDA_ERROR_UNKNOWN, "this cubin did not come from the stand-in's compilers, so has no source"};
    }
    LoadedModule module{.source = source.value_or(ModuleSource{}), .symbols = symbols_of_cubin(image)};
    if (module.symbols->variable_sizes.contains(counts_symbol)) {
        module.counts_address = context.memory.allocate(module.symbols->variable_sizes.at(counts_symbol));
    }
    return module;
}

bool has_function(const LoadedModule& module, const std::string& name) {
    return module.symbols ? module.symbols->functions.contains(name)
                          : module.source.text.find(" " + name + "(") != std::string::npos;
}

/// The initial value comes from the CPU device's build, where any pointers in it mean something.
std::uint64_t place_variable(Context& context, const LoadedModule& module, const std::string& name, std::size_t size) {
    const std::uint64_t address = context.memory.allocate(size);
    if (runs_kernels()) {
        BuildRequest request{.source = module.source, .block = {gpu::warp_size, 1, 1}, .variables = {name}};
        // A function's static variable exists only in a build of a kernel that uses it.
        for (const auto& [kernel, handle] : module.functions) {
            request.kernels.push_back(kernel);
        }
        context.executor.build(request).initial_values[name].copy(
            reinterpret_cast<char*>(context.memory.bytes_at(address, size).data()), size);
    }
    return address;
}

} // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return serve_in_context("cuModuleLoadData", [&](Context& context) {
        require(module != nullptr && image != nullptr);
        require(!gpu::is("old"), CUDA_ERROR_INVALID_IMAGE);
        note(is_fatbin(image) ? "fatbin" : "cubin");
        // The support kernels are the only fatbin that gputune loads.
        *module = context.modules.add(is_fatbin(image) ? LoadedModule{support_kernels_source()}
                                                       : module_from_cubin(context, image));
    });
}

CUresult cuModuleUnload(CUmodule handle) {
    return serve_in_context("cuModuleUnload", [&](Context& context) {
        const std::shared_ptr<LoadedModule> module = context.modules.at(handle);
        context.wait_for_all();
        for (const auto& [name, function] : module->functions) {
            context.functions.remove(function);
        }
        for (const auto& [name, address] : module->variable_addresses) {
            context.memory.free(address);
        }
        if (module->counts_address) {
            context.memory.free(*module->counts_address);
        }
        context.modules.remove(handle);
    });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
    return serve_in_context("cuModuleGetFunction", [&](Context& context) {
        require(function != nullptr && name != nullptr);
        note(name);
        const std::shared_ptr<LoadedModule> module = context.modules.at(handle);
        require(has_function(*module, name), CUDA_ERROR_NOT_FOUND);
        if (!module->functions.contains(name)) {
            module->functions.emplace(name, context.functions.add(Function{module, name}));
        }
        *function = module->functions.at(name);
    });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule handle, const char* name) {
    return serve_in_context("cuModuleGetGlobal", [&](Context& context) {
        require((address != nullptr || bytes != nullptr) && name != nullptr);
        note(name);
        LoadedModule& module = *context.modules.at(handle);
        require(module.symbols && module.symbols->variable_sizes.contains(name), CUDA_ERROR_NOT_FOUND);
        const std::size_t size = module.symbols->variable_sizes.at(name);
        const bool is_counts = std::string_view(name) == counts_symbol;
        if (!is_counts && !module.variable_addresses.contains(name)) {
            module.variable_addresses.emplace(name, place_variable(context, module, name, size));
        }
        if (address != nullptr) {
            *address = is_counts ? *module.counts_address : module.variable_addresses.at(name);
        }
        if (bytes != nullptr) {
            *bytes = size;
        }
    });
}
