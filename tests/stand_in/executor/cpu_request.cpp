#include "tests/stand_in/executor/cpu_request.hpp"

#include "profiler/base/text.hpp"
#include "profiler/device/signature_probe.hpp"

namespace gputune::stand_in {
namespace {

/// The CPU device appends a signature probe of its own, and two would clash.
std::string without_signature_probe(const std::string& text) {
    const std::string probe = signature_probe({});
    return text.substr(0, text.find(split_lines(trim(probe)).front()));
}

/// NVIDIA's headers would hide the CPU device's own.
bool names_toolkit_headers(const std::string& option) {
    if (!option.starts_with("-I")) {
        return false;
    }
    const fs::path folder = option.substr(2);
    return fs::exists(folder / "cuda_fp16.h") || fs::exists(folder / "crt") || fs::exists(folder / "cub");
}

/// "img::blur<float, 8>", for the mangled name of "void img::blur<float, 8>(float*, int)".
std::string kernel_expression(const std::string& lowered_name) {
    std::string name = variable_name(lowered_name);
    if (name.starts_with("void ")) {
        name.erase(0, name.find(' ') + 1);
    }
    for (int depth = 0; name.ends_with(')') || depth > 0;) {
        depth += static_cast<int>(name.back() == ')') - static_cast<int>(name.back() == '(');
        name.pop_back();
    }
    return name;
}

} // namespace

CompileRequest cpu_request_for(const BuildRequest& build) {
    const std::string text = without_signature_probe(build.source.text);
    CompileRequest request{.sources = {.files = {{"module.cu", text}}, .hash = hash_bytes(text)},
                           .options = build.source.options,
                           .instrumentation = Instrumentation::counting};
    std::erase_if(request.options, names_toolkit_headers);
    for (const std::string& kernel : build.kernels) {
        request.kernels.push_back({.name = kernel_expression(kernel), .block = build.block});
    }
    for (const std::string& variable : build.variables) {
        // A function's static variable cannot be named from outside it, but the CPU device lists those unasked.
        if (!variable.starts_with("_ZZ")) {
            request.symbols.push_back(variable_name(variable));
        }
    }
    return request;
}

} // namespace gputune::stand_in
