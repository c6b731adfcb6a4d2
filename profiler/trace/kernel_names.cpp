#include "profiler/trace/kernel_names.hpp"

#include "profiler/base/error.hpp"

#include <cxxabi.h>
#include <regex.h>

#include <array>
#include <cstdlib>

namespace gputune {
namespace {

std::string without_namespaces(std::string_view name) {
    constexpr std::string_view unnamed = "(anonymous namespace)";
    std::string kept;
    for (; !name.empty(); name.remove_prefix(1)) {
        // A lambda is known only by the function that holds it, so a qualifier that ends in ")" stays.
        const std::size_t word =
            kept.ends_with(unnamed) ? kept.size() - unnamed.size() : kept.find_last_of(" <>(){},*&:") + 1;
        if (name.starts_with("::") && word < kept.size()) {
            kept.resize(word);
            name.remove_prefix(1);
        } else {
            kept += name.front();
        }
    }
    return kept;
}

} // namespace

std::string demangled(const std::string& name) {
    // Without the prefix, "f" would be the type float.
    const std::unique_ptr<char, void (*)(void*)> text(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return text ? text.get() : name;
}

std::string short_kernel_name(std::string_view name, std::size_t width) {
    if (name.starts_with("void ")) {
        name.remove_prefix(5);
    }
    if (name.ends_with(')')) {
        std::size_t open = name.size();
        for (int depth = 0; open > 0 && (depth > 0 || open == name.size());) {
            --open;
            depth += name[open] == ')' ? 1 : name[open] == '(' ? -1 : 0;
        }
        name = open > 0 ? name.substr(0, open) : name;
    }
    const std::string text = name.size() > width ? without_namespaces(name) : std::string(name);
    return text.size() > width ? text.substr(0, width - 3) + "..." : text;
}

KernelFilter::KernelFilter(const std::string& pattern) {
    auto compiled = std::make_unique<regex_t>();
    if (const int error = ::regcomp(compiled.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
        std::array<char, 128> message{};
        ::regerror(error, compiled.get(), message.data(), message.size());
        throw InputError("--kernel takes a regular expression as grep -E does, and '{}' is not one: {}", pattern,
                         message.data());
    }
    compiled_ = std::shared_ptr<regex_t>(compiled.release(), [](regex_t* expression) {
        ::regfree(expression);
        delete expression;
    });
}

bool KernelFilter::matches(const std::string& name) const {
    return ::regexec(static_cast<const regex_t*>(compiled_.get()), name.c_str(), 0, nullptr, 0) == 0;
}

} // namespace gputune
