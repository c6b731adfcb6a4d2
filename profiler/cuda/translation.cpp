#include "profiler/cuda/translation.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/ptx_counting.hpp"
#include "profiler/cuda/ptx_slicing.hpp"
#include "profiler/device/signature_probe.hpp"

#include <algorithm>
#include <sstream>

namespace gputune {
namespace {

std::string define_all(const std::vector<Macro>& macros) {
    std::string text;
    for (const Macro& macro : macros) {
        text += fmt::format("#define {} {}\n", macro.name, macro.value);
    }
    return text;
}

/// Removes an option, and returns its values. Each follows "=" or a space, or is the next word.
std::vector<std::string> take_option(std::vector<std::string>& options, std::initializer_list<std::string_view> names) {
    std::vector<std::string> values;
    for (auto option = options.begin(); option != options.end();) {
        const std::size_t name_end = option->find_first_of("= ");
        if (std::ranges::find(names, option->substr(0, name_end)) == names.end()) {
            ++option;
        } else if (name_end != std::string::npos) {
            values.emplace_back(trim(option->substr(name_end + 1)));
            option = options.erase(option);
        } else if (option + 1 != options.end()) {
            values.push_back(option[1]);
            option = options.erase(option, option + 2);
        } else {
            break;
        }
    }
    return values;
}

} // namespace

TranslationUnit::TranslationUnit(const CompileRequest& compile_request, const SourceTree& source_tree)
    : request(compile_request), tree(source_tree), head(define_all(request.defines)) {
    for (const std::string& header : leading_library_headers(request.sources)) {
        head += fmt::format("#include <{}>\n", header);
        head_is_slow_to_parse = head_is_slow_to_parse || header.find('/') != std::string::npos ||
                                header == "cooperative_groups.h" || header == "mma.h";
    }
    body = fmt::format("{}#include \"{}\"\n{}", define_all(request.parameters), tree.main_file().string(),
                       signature_probe(request));
}

std::string instrument_ptx(const Translation& translation, const CompileRequest& request) {
    if (request.instrumentation == Instrumentation::sliced) {
        return add_slicing(translation.ptx, std::span(translation.lowered_names).first(request.kernels.size()));
    }
    return request.instrumentation == Instrumentation::counting ? add_counting(translation.ptx) : translation.ptx;
}

std::string take_target(std::vector<std::string>& options, const std::string& device_architecture) {
    const std::string named = join(
        take_option(options, {"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"}),
        " ");
    // "a" has all that the chip can do, and "f" what its family has in common.
    for (const char* suffix : {"a", "f"}) {
        const std::string variant = device_architecture + suffix;
        if (named.find(variant.substr(variant.find('_'))) != std::string::npos) {
            return variant;
        }
    }
    return device_architecture;
}

std::vector<std::string> take_assembler_options(std::vector<std::string>& options) {
    std::vector<std::string> kept;
    for (const std::string& value : take_option(options, {"-Xptxas", "--ptxas-options"})) {
        std::istringstream list(value);
        for (std::string option; std::getline(list, option, ',');) {
            kept.push_back("-Xptxas=" + option);
        }
    }
    for (const std::string& value : take_option(options, {"-maxrregcount", "--maxrregcount"})) {
        kept.push_back("-maxrregcount=" + value);
    }
    return kept;
}

} // namespace gputune
