#include "profiler/cuda/translation.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cuda/runtime/library.hpp"

#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>

namespace gputune {
namespace {

struct Nvrtc {
    Library library;
    GPUTUNE_IMPORT(nvrtcVersion);
    GPUTUNE_IMPORT(nvrtcGetErrorString);
    GPUTUNE_IMPORT(nvrtcCreateProgram);
    GPUTUNE_IMPORT(nvrtcDestroyProgram);
    GPUTUNE_IMPORT(nvrtcAddNameExpression);
    GPUTUNE_IMPORT(nvrtcCompileProgram);
    GPUTUNE_IMPORT(nvrtcGetLoweredName);
    GPUTUNE_IMPORT(nvrtcGetProgramLogSize);
    GPUTUNE_IMPORT(nvrtcGetProgramLog);
    GPUTUNE_IMPORT(nvrtcGetCUBINSize);
    GPUTUNE_IMPORT(nvrtcGetCUBIN);
    GPUTUNE_IMPORT(nvrtcGetPTXSize);
    GPUTUNE_IMPORT(nvrtcGetPTX);
};

const Nvrtc& nvrtc() {
    static const Nvrtc table = [] {
        const Library library = Library::from_toolkit("nvrtc");
        library.preload_neighbours("libnvrtc-builtins.so");
        return Nvrtc{library};
    }();
    return table;
}

void check_nvrtc(nvrtcResult result, const std::string& log = "") {
    if (result != NVRTC_SUCCESS) {
        throw SystemError("NVRTC ({}) failed: {}{}", nvrtc().library.path().string(),
                          nvrtc().nvrtcGetErrorString(result), log.empty() ? "" : "\n" + log);
    }
}

class NvrtcProgram {
public:
    explicit NvrtcProgram(const std::string& source) {
        nvrtcProgram created = nullptr;
        check_nvrtc(nvrtc().nvrtcCreateProgram(&created, source.c_str(), "gputune-unit.cu", 0, nullptr, nullptr));
        program_.reset(created);
    }

    void add_name(const std::string& expression) {
        check_nvrtc(nvrtc().nvrtcAddNameExpression(program_.get(), expression.c_str()));
    }

    /// False when the source or an option is at fault.
    bool compile(std::vector<std::string> options) {
        int major = 0;
        int minor = 0;
        check_nvrtc(nvrtc().nvrtcVersion(&major, &minor));
        // From 12.9 NVRTC has a cache of its own, which initialises the driver and drops ptxas's report.
        if (std::pair(major, minor) >= std::pair(12, 9)) {
            options.emplace_back("--no-cache");
        }
        const nvrtcResult result =
            nvrtc().nvrtcCompileProgram(program_.get(), static_cast<int>(options.size()), c_strings(options).data());
        if (result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION) {
            return false;
        }
        // Some causes, such as a missing libnvrtc-builtins, appear only in the log.
        check_nvrtc(result, log());
        return true;
    }

    [[nodiscard]] std::string lowered(const std::string& expression) const {
        const char* name = nullptr;
        check_nvrtc(nvrtc().nvrtcGetLoweredName(program_.get(), expression.c_str(), &name));
        return name;
    }
    [[nodiscard]] std::string log() const {
        return fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog).c_str();
    }
    [[nodiscard]] std::string ptx() const { return fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX).c_str(); }
    [[nodiscard]] std::string cubin() const { return fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN); }

private:
    struct Destroy {
        void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
    };

    std::string fetch(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
        std::size_t size = 0;
        check_nvrtc(get_size(program_.get(), &size));
        std::string bytes(size, '\0');
        check_nvrtc(get(program_.get(), bytes.data()));
        return bytes;
    }

    std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> program_;
};

struct JitLink {
    Library library;
    GPUTUNE_IMPORT(nvJitLinkCreate);
    GPUTUNE_IMPORT(nvJitLinkDestroy);
    GPUTUNE_IMPORT(nvJitLinkAddData);
    GPUTUNE_IMPORT(nvJitLinkComplete);
    GPUTUNE_IMPORT(nvJitLinkGetLinkedCubinSize);
    GPUTUNE_IMPORT(nvJitLinkGetLinkedCubin);
    GPUTUNE_IMPORT(nvJitLinkGetErrorLogSize);
    GPUTUNE_IMPORT(nvJitLinkGetErrorLog);
    GPUTUNE_IMPORT(nvJitLinkGetInfoLogSize);
    GPUTUNE_IMPORT(nvJitLinkGetInfoLog);
};

/// Assembles rewritten PTX, which NVRTC cannot take as input.
void assemble(const CompileRequest& request, const std::string& architecture, Translation& translation) {
    const std::string ptx = instrument_ptx(translation, request);
    static const JitLink jit{Library::from_toolkit("nvJitLink")};
    // A sliced build is timed. A counting build is not, and its spills must not trip a job's -Werror.
    std::vector<std::string> given =
        request.instrumentation == Instrumentation::sliced ? request.options : std::vector<std::string>();
    std::vector<std::string> options = take_assembler_options(given);
    options.insert(options.end(), {"-arch=" + architecture, "-Xptxas=-v", "-verbose", "-no-cache"});
    nvJitLinkHandle created = nullptr;
    const nvJitLinkResult result = jit.nvJitLinkCreate(&created, options.size(), c_strings(options).data());
    const auto destroy = [](nvJitLinkHandle handle) { jit.nvJitLinkDestroy(&handle); };
    const std::unique_ptr<std::remove_pointer_t<nvJitLinkHandle>, decltype(destroy)> linker(created);
    if (result != NVJITLINK_SUCCESS) {
        throw SystemError("nvJitLinkCreate failed for {} with code {}", architecture, static_cast<int>(result));
    }
    const auto fetch = [&](auto get_size, auto get) {
        std::size_t size = 0;
        std::string bytes(get_size(created, &size) == NVJITLINK_SUCCESS ? size : 0, '\0');
        return size > 0 && get(created, bytes.data()) == NVJITLINK_SUCCESS ? bytes : "";
    };
    if (jit.nvJitLinkAddData(created, NVJITLINK_INPUT_PTX, ptx.c_str(), ptx.size() + 1, "instrumented.ptx") ==
            NVJITLINK_SUCCESS &&
        jit.nvJitLinkComplete(created) == NVJITLINK_SUCCESS) {
        translation.cubin = fetch(jit.nvJitLinkGetLinkedCubinSize, jit.nvJitLinkGetLinkedCubin);
    }
    translation.log += fetch(jit.nvJitLinkGetErrorLogSize, jit.nvJitLinkGetErrorLog).c_str();
    translation.log += fetch(jit.nvJitLinkGetInfoLogSize, jit.nvJitLinkGetInfoLog).c_str();
}

/// NVRTC has no include path of its own.
const std::vector<std::string>& toolkit_include_options() {
    static const std::vector<std::string> options = [] {
        const fs::path root = nvrtc().library.path().parent_path().parent_path();
        std::vector<fs::path> folders;
        // CUDA 13 keeps CUB in a folder of its own, and CUDA 12's wheels have each of these in another package.
        for (const fs::path part : {"cuda_fp16.h", "crt", "cub"}) {
            if (std::ranges::any_of(folders, [&](const fs::path& folder) { return fs::exists(folder / part); })) {
                continue;
            }
            if (const auto path = find_in_toolkit({"include" / part, "include/cccl" / part}, root)) {
                folders.push_back(path->parent_path());
            }
        }
        std::vector<std::string> found;
        std::ranges::transform(folders, std::back_inserter(found),
                               [](const fs::path& folder) { return "-I" + folder.string(); });
        return found;
    }();
    return options;
}

} // namespace

std::string nvrtc_version() {
    // nvrtcVersion leaves out the patch level, which can change the code.
    NvrtcProgram empty("");
    empty.compile({});
    const std::string ptx = empty.ptx();
    const std::size_t start = ptx.find(", V") + 3;
    return ptx.substr(start, ptx.find('\n', start) - start);
}

Translation translate_with_nvrtc(const TranslationUnit& unit, const std::string& architecture) {
    const CompileRequest& request = unit.request;
    const bool instrumented = request.instrumentation != Instrumentation::none;
    std::vector<std::string> options = {"-arch=" + (instrumented ? "compute" + architecture.substr(2) : architecture),
                                        "-Xptxas=-v"};
    for (const auto* more : {&unit.tree.include_options(), &toolkit_include_options(), &request.options}) {
        options.insert(options.end(), more->begin(), more->end());
    }
    if (unit.head_is_slow_to_parse) {
        // A precompiled header is valid only in the process that made it.
        static const TemporaryDirectory precompiled;
        options.insert(options.end(), {"--pch", "--pch-dir=" + precompiled.path().string(), "--pch-messages=false"});
    }

    NvrtcProgram program(unit.head + (unit.head_is_slow_to_parse ? "#pragma nv_hdrstop\n" : "") + unit.body);
    std::vector<std::string> names;
    names.reserve(request.kernels.size() + request.symbols.size());
    for (const KernelRequest& kernel : request.kernels) {
        names.push_back(kernel.name);
    }
    for (const std::string& symbol : request.symbols) {
        names.push_back("&" + symbol);
    }
    for (const std::string& name : names) {
        program.add_name(name);
    }
    const bool compiled = program.compile(std::move(options));
    Translation translation{.log = program.log()};
    if (!compiled) {
        return translation;
    }
    for (const std::string& name : names) {
        translation.lowered_names.push_back(program.lowered(name));
    }
    translation.ptx = program.ptx();
    if (translation.ptx.empty()) {
        translation.log += "error: an option such as -dlto leaves no code to run: take it out of the job's `options`";
    } else if (instrumented) {
        assemble(request, architecture, translation);
    } else {
        translation.cubin = program.cubin();
    }
    return translation;
}

} // namespace gputune
