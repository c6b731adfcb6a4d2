#include "profiler/cuda/translation.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/runtime/library.hpp"

namespace gputune {
namespace {

constexpr std::string_view marker = "gputune_address_";

const std::optional<fs::path>& nvcc_program() {
    static const std::optional<fs::path> program = find_in_toolkit({"bin/nvcc"});
    return program;
}

/// nvcc has no name expressions. A variable that holds an address instantiates a template, and shows its mangled name.
std::string address_markers(const CompileRequest& request) {
    std::string text;
    std::size_t index = 0;
    const auto add = [&](const std::string& address) {
        text += fmt::format("extern \"C\" {{ __device__ const void* {}{} = (const void*)({}); }}\n", marker, index++,
                            address);
    };
    for (const KernelRequest& kernel : request.kernels) {
        add(kernel.name);
    }
    for (const std::string& symbol : request.symbols) {
        add("&" + symbol);
    }
    return text;
}

/// Reads the names, and returns the PTX with the markers emptied: ptxas compiles a kernel differently if its address is
/// taken. The variables stay, since debugging information may refer to them.
std::string take_markers(std::string_view ptx, std::vector<std::string>& names) {
    std::string rest;
    for (const std::string_view line : split_lines(ptx)) {
        const std::size_t at = line.find(marker);
        const std::size_t equals = line.find(" = ", at);
        if (equals == std::string_view::npos) {
            rest.append(line).push_back('\n');
            continue;
        }
        rest.append(line.substr(0, equals)).append(";\n");
        // "... = name;" or "... = generic(name);"
        const std::string_view value = line.substr(0, line.find_first_of(");", at));
        names.at(std::stoul(std::string(line.substr(at + marker.size())))) = value.substr(value.find_last_of(" (") + 1);
    }
    return rest;
}

/// Names with internal linkage contain a hash of the build folder, which would make every build differ.
std::string without_folder_hashes(std::string ptx) {
    constexpr std::size_t digits = 8;
    for (const std::string_view prefix : {"_GLOBAL__N__", "_INTERNAL_"}) {
        for (std::size_t at = ptx.find(prefix); at != std::string::npos; at = ptx.find(prefix, at)) {
            at += prefix.size();
            if (ptx.find_first_not_of("0123456789abcdef", at) == at + digits) {
                ptx.replace(at, digits, digits, '0');
            }
        }
    }
    return ptx;
}

} // namespace

std::optional<std::string> nvcc_version() {
    if (!nvcc_program()) {
        return std::nullopt;
    }
    const std::string said = run_command({.arguments = {*nvcc_program(), "--version"}}).out;
    const std::size_t start = said.find(", V");
    return start == std::string::npos ? "unknown" : said.substr(start + 3, said.find('\n', start) - start - 3);
}

Translation translate_with_nvcc(const TranslationUnit& unit, const std::string& architecture) {
    if (!nvcc_program()) {
        throw SystemError("cannot find nvcc: install the CUDA toolkit, or set CUDA_HOME to its folder");
    }
    const CompileRequest& request = unit.request;
    const TemporaryDirectory folder;
    Translation translation;
    const auto run_nvcc = [&](std::initializer_list<std::string> stage) {
        Command command{.arguments = {*nvcc_program(), "-arch=" + architecture},
                        .directory = folder.path(),
                        .environment = {{"TMPDIR", "."}}};
        command.arguments.insert(command.arguments.end(), stage);
        for (const auto* more : {&unit.tree.include_options(), &request.options}) {
            command.arguments.insert(command.arguments.end(), more->begin(), more->end());
        }
        const Finished finished = run_command(command);
        translation.log += finished.out + finished.err;
        return finished.status == 0;
    };

    write_file(folder.path() / "gputune-unit.cu", unroll_constants(request.sources, request.defines) + unit.head +
                                                      unroll_constants(request.sources, request.parameters) +
                                                      unit.body + address_markers(request));
    if (!run_nvcc({"-ptx", "gputune-unit.cu", "-o", "unit.ptx"})) {
        return translation;
    }
    translation.lowered_names.resize(request.kernels.size() + request.symbols.size());
    translation.ptx =
        take_markers(without_folder_hashes(read_file(folder.path() / "unit.ptx")), translation.lowered_names);
    write_file(folder.path() / "unit.ptx", instrument_ptx(translation, request));
    if (run_nvcc({"-cubin", "-Xptxas=-v", "unit.ptx", "-o", "unit.cubin"})) {
        translation.cubin = read_file(folder.path() / "unit.cubin");
    }
    return translation;
}

} // namespace gputune
