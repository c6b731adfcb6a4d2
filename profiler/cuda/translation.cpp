#include "profiler/cuda/translation.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/ptx_counting.hpp"
#include "profiler/cuda/ptx_slicing.hpp"
#include "profiler/device/signature_probe.hpp"

#include <algorithm>

namespace gputune {
namespace {

std::string define_all(const std::vector<Macro>& macros) {
    std::string text;
    for (const Macro& macro : macros) {
        text += fmt::format("#define {} {}\n", macro.name, macro.value);
    }
    return text;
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

} // namespace gputune
