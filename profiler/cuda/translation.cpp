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

std::string_view skip_blanks_and_comments(std::string_view text) {
    const auto skip_past = [&](std::string_view end) {
        const std::size_t at = text.find(end, 2);
        text = at == std::string_view::npos ? "" : text.substr(at + end.size());
    };
    for (text = trim(text); text.starts_with("//") || text.starts_with("/*"); text = trim(text)) {
        skip_past(text.starts_with("//") ? "\n" : "*/");
    }
    return text;
}

/// The <...> headers that come before all else in the main file, and are not the user's own.
std::vector<std::string> leading_library_headers(const Sources& sources) {
    std::vector<std::string> headers;
    std::string_view text = skip_blanks_and_comments(sources.files.front().text);
    while (text.starts_with("#include") && trim(text.substr(8)).starts_with('<') &&
           text.find('>') != std::string_view::npos) {
        const std::size_t start = text.find('<') + 1;
        const std::string header(text.substr(start, text.find('>') - start));
        if (std::ranges::any_of(sources.files,
                                [&](const SourceFile& file) { return ("/" + file.name).ends_with("/" + header); })) {
            break;
        }
        headers.push_back(header);
        text = skip_blanks_and_comments(text.substr(start + header.size() + 1));
    }
    return headers;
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
