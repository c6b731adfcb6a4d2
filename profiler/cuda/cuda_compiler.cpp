#include "profiler/cuda/cuda_compiler.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/cubin.hpp"
#include "profiler/cuda/ptx_text.hpp"
#include "profiler/cuda/translation.hpp"
#include "profiler/device/signature_probe.hpp"

#include "profiler/device/diagnostics.hpp"
#include <algorithm>

namespace gputune {
namespace {

std::string first_error_of(std::string_view log) {
    const std::string errors = errors_in(log);
    return errors.substr(0, errors.find('\n'));
}

/// Whether the error shows an invalid configuration, so that retrying with nvcc would waste a second. An #error does
/// not count, since it may be about the compiler itself.
bool would_fail_anywhere(std::string_view log) {
    return first_error_of(log).starts_with("ptxas") ||
           (cause_in(log) == Cause::rejected_by_source && log.find("#error") == std::string_view::npos);
}

class CudaCompiler : public Compiler {
public:
    explicit CudaCompiler(std::string architecture) : architecture_(std::move(architecture)) {}

    CompileResult compile(const CompileRequest& request) override {
        const SourceTree tree(request.sources);
        std::string note;
        Translation translation;
        try {
            translation = translate(request, tree, note);
        } catch (const InputError& refusal) {
            return {.log = refusal.what()};
        }
        if (translation.cubin.empty()) {
            return {.log = tree.with_user_names(translation.log)};
        }

        const Cubin cubin(translation.cubin);
        Binary binary = read_signatures(request, cubin.words_of_variable(signature_symbol));
        binary.code = translation.cubin;
        binary.hash = hash_bytes(translation.cubin);
        binary.note = tree.with_user_names(note);
        auto lowered = translation.lowered_names.begin();
        for (CompiledKernel& kernel : binary.kernels) {
            kernel.lowered_name = *lowered++;
            kernel.resources = cubin.resources_of(kernel.lowered_name, translation.log);
            kernel.cooperative = kernel_mentions(translation.ptx, kernel.lowered_name, grid_workspace_register);
        }
        const std::vector<CompiledSymbol> writable = cubin.writable_variables();
        for (CompiledSymbol& symbol : binary.symbols) {
            symbol.lowered_name = *lowered++;
            const auto size = cubin.size_of_variable(symbol.lowered_name);
            if (!size) {
                return {.log = fmt::format("'{}' under `symbols` is not a __constant__ or __device__ variable",
                                           symbol.name)};
            }
            symbol.size = *size;
            symbol.writable = std::ranges::count(writable, symbol.lowered_name, &CompiledSymbol::lowered_name) > 0;
        }
        for (const CompiledSymbol& variable : writable) {
            // NVRTC declares hundreds of libcu++'s constants that no instruction names.
            const bool used =
                translation.ptx.find(variable.name, translation.ptx.find(variable.name) + 1) != std::string::npos;
            if (used && std::ranges::find(binary.symbols, variable.lowered_name, &CompiledSymbol::lowered_name) ==
                            binary.symbols.end()) {
                binary.symbols.push_back({variable_name(variable.lowered_name), variable.lowered_name, variable.size});
            }
        }
        return {.binary = std::move(binary)};
    }

private:
    Translation translate(CompileRequest request, const SourceTree& tree, std::string& note) const {
        const std::string architecture = take_target(request.options, architecture_);
        const std::vector<std::string> assembler_options = take_assembler_options(request.options);
        request.options.insert(request.options.end(), assembler_options.begin(), assembler_options.end());
        const TranslationUnit unit(request, tree);
        if (request.compiler == CompilerChoice::nvcc) {
            return translate_with_nvcc(unit, architecture);
        }
        Translation first = translate_with_nvrtc(unit, architecture);
        if (!first.cubin.empty() || request.compiler == CompilerChoice::nvrtc || would_fail_anywhere(first.log)) {
            return first;
        }
        static const bool has_nvcc = nvcc_version().has_value();
        if (!has_nvcc) {
            first.log += "\nerror: NVRTC takes no host code or host headers, and nvcc, which does, was not found";
            return first;
        }
        note = fmt::format("Compiled with nvcc, since NVRTC cannot take this file: {}", first_error_of(first.log));
        return translate_with_nvcc(unit, architecture);
    }

    std::string architecture_;
};

} // namespace

std::unique_ptr<Compiler> make_cuda_compiler(const std::string& architecture) {
    return std::make_unique<CudaCompiler>(architecture);
}

std::string cuda_compiler_versions() {
    const auto nvcc = nvcc_version();
    // These flags affect the generated code, just as the version does.
    std::string flags;
    for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
        if (const auto value = environment_variable(variable)) {
            flags.append(" ").append(*value);
        }
    }
    return "nvrtc " + nvrtc_version() + (nvcc ? ", nvcc " + *nvcc + flags : "");
}

} // namespace gputune
