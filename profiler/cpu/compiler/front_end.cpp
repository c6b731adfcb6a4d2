#include "profiler/cpu/compiler/front_end.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/signature_probe.hpp"
#include "profiler/device/source_tree.hpp"

#include <clang/AST/Attr.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>

namespace gputune::cpu {
namespace {

constexpr const char* unit_name = "gputune-unit.cu";

/// Skipping host code saves most of the time that the standard headers take, and lets it call any library.
class HostCodeSkipper final : public clang::MultiplexConsumer {
public:
    using MultiplexConsumer::MultiplexConsumer;

    bool shouldSkipFunctionBody(clang::Decl* declaration) override {
        const clang::FunctionDecl* function = declaration->getAsFunction();
        return function != nullptr && !function->hasAttr<clang::CUDADeviceAttr>() &&
               !function->hasAttr<clang::CUDAGlobalAttr>();
    }
};

bool is_toolkit_header(llvm::StringRef name) {
    constexpr llvm::StringLiteral prefixes[] = {"cub/",   "cublas", "cuda/",    "cuda_",    "cudnn",
                                                "cufft",  "curand", "cusolver", "cusparse", "cooperative_groups/",
                                                "nccl",   "npp",    "nvml",     "nvrtc",    "nvToolsExt",
                                                "nvtx3/", "omp.h",  "thrust/"};
    return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return name.starts_with(prefix); });
}

/// NVIDIA's headers are written for its own compilers, and a file must compile alike whether they are installed or not.
class FilesWithoutToolkit final : public llvm::vfs::ProxyFileSystem {
public:
    FilesWithoutToolkit() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
        if (const std::string whole = path.str();
            whole.starts_with("/usr/") && is_toolkit_header(llvm::StringRef(whole).split("/include/").second)) {
            return std::make_error_code(std::errc::no_such_file_or_directory);
        }
        return ProxyFileSystem::openFileForRead(path);
    }
};

/// Treats a toolkit header with no CPU counterpart as empty, since it is usually included for host code.
class ToolkitHeaderSkipper final : public clang::PPCallbacks {
public:
    explicit ToolkitHeaderSkipper(std::vector<std::string>& skipped) : skipped_(skipped) {}

    bool FileNotFound(llvm::StringRef name) override {
        if (is_toolkit_header(name)) {
            skipped_.push_back(name.str());
        }
        return is_toolkit_header(name);
    }

private:
    std::vector<std::string>& skipped_;
};

class DeviceCodeAction final : public clang::EmitLLVMOnlyAction {
public:
    using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

    std::vector<std::string> skipped_headers;

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& instance,
                                                          llvm::StringRef file) override {
        instance.getPreprocessor().addPPCallbacks(std::make_unique<ToolkitHeaderSkipper>(skipped_headers));
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(instance, file));
        return std::make_unique<HostCodeSkipper>(std::move(consumers));
    }
};

/// Translates the nvcc options that change a program's meaning. The rest only affect GPU code generation.
void translate_options(const std::vector<std::string>& options, std::vector<std::string>& arguments) {
    constexpr std::pair<std::string_view, std::string_view> prefixes[] = {{"-D", "-D"},
                                                                          {"--define-macro=", "-D"},
                                                                          {"-U", "-U"},
                                                                          {"--undefine-macro=", "-U"},
                                                                          {"-I", "-I"},
                                                                          {"--include-path=", "-I"},
                                                                          {"-std=", "-std="},
                                                                          {"--std=", "-std="},
                                                                          {"--fmad=false", "-ffp-contract=off"},
                                                                          {"-fmad=false", "-ffp-contract=off"}};
    for (std::size_t index = 0; index < options.size(); ++index) {
        std::string option = options[index];
        if ((option == "-D" || option == "-U" || option == "-I") && index + 1 < options.size()) {
            option += options[++index];
        }
        for (const auto& [theirs, ours] : prefixes) {
            if (option.starts_with(theirs)) {
                arguments.push_back(std::string(ours) + option.substr(theirs.size()));
            }
        }
    }
}

std::vector<std::string> clang_arguments(const CompileRequest& request, const SourceTree& tree) {
    const std::string main_file = tree.main_file().string();
    const std::string root = main_file.substr(0, main_file.size() - request.sources.files.front().name.size());
    std::vector<std::string> arguments = {
        std::string(GPUTUNE_LLVM_PREFIX) + "/bin/clang++", "-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_80",
        "-nocudainc", "-nocudalib", "--cuda-path=/dev/null", "-std=c++17", "-O2", "-Xclang", "-disable-llvm-passes",
        // Kernels pun types freely, and an endless loop must hang rather than vanish.
        "-fno-strict-aliasing", "-fno-finite-loops", "-fno-math-errno", "-ferror-limit=5", "-Wno-everything",
        "-Werror=final-macro", "-fmacro-prefix-map=" + root + "=", "-isystem",
        (install_prefix() / "share/gputune/cpu-include").string()};
    arguments.insert(arguments.end(), tree.include_options().begin(), tree.include_options().end());
    translate_options(request.options, arguments);
    arguments.emplace_back(unit_name);
    return arguments;
}

std::string translation_unit(const CompileRequest& request, const SourceTree& tree) {
    std::string text = "#include <gputune/prelude.h>\n";
    for (const auto* macros : {&request.defines, &request.parameters}) {
        for (const Macro& macro : *macros) {
            text += fmt::format("#define {} {}\n", macro.name, macro.value);
        }
    }
    for (const Macro& macro : request.parameters) {
        text += fmt::format("#pragma clang final({})\n", macro.name);
    }
    text += fmt::format("#include \"{}\"\n{}", tree.main_file().string(), signature_probe(request));
    text += fmt::format("extern \"C\" {{ __device__ const volatile void* {}[] = {{\n", address_table);
    for (const KernelRequest& kernel : request.kernels) {
        text += fmt::format("    (void*)({}),\n", kernel.name);
    }
    for (const std::string& symbol : request.symbols) {
        text += fmt::format("    &({}),\n", symbol);
    }
    return text + "}; }\n";
}

} // namespace

std::unique_ptr<llvm::Module> parse_cuda(const CompileRequest& request, llvm::LLVMContext& context, std::string& log) {
    const SourceTree tree(request.sources);
    const std::vector<std::string> arguments = clang_arguments(request, tree);
    std::vector<const char*> pointers;
    pointers.reserve(arguments.size());
    for (const std::string& argument : arguments) {
        pointers.push_back(argument.c_str());
    }

    std::string messages;
    llvm::raw_string_ostream stream(messages);
    const auto style = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
    style->ShowPresumedLoc = true;
    clang::TextDiagnosticPrinter printer(stream, style.get());
    clang::CreateInvocationOptions options;
    options.Diags = clang::CompilerInstance::createDiagnostics(style.get(), &printer, false);
    std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(pointers, options);

    std::unique_ptr<llvm::Module> module;
    if (invocation) {
        invocation->getFrontendOpts().SkipFunctionBodies = true;
        invocation->getFrontendOpts().DisableFree = false;
        invocation->getCodeGenOpts().DisableFree = false;
        invocation->getPreprocessorOpts().addRemappedFile(
            unit_name, llvm::MemoryBuffer::getMemBufferCopy(translation_unit(request, tree)).release());
        clang::CompilerInstance instance;
        instance.setInvocation(std::move(invocation));
        instance.createDiagnostics(&printer, false);
        instance.createFileManager(llvm::makeIntrusiveRefCnt<FilesWithoutToolkit>());
        instance.setVerboseOutputStream(llvm::nulls());
        DeviceCodeAction action(&context);
        if (instance.ExecuteAction(action)) {
            module = action.takeModule();
        } else if (!action.skipped_headers.empty()) {
            messages += fmt::format("note: the CPU device has no {}, and went on without\n",
                                    join(action.skipped_headers, " or "));
        }
    }
    log = tree.with_user_names(messages);
    if (const std::string opening = fmt::format("In file included from {}:", unit_name); log.starts_with(opening)) {
        log.erase(0, log.find('\n') + 1);
    }
    return module;
}

} // namespace gputune::cpu
