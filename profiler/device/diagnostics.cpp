#include "profiler/device/diagnostics.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {
namespace {

struct Diagnostic {
    std::string_view line;
    std::string_view quoted; ///< The line of source that the compiler shows under it.
};

std::vector<Diagnostic> error_diagnostics(std::string_view log) {
    const std::vector<std::string_view> lines = split_lines(log);
    std::vector<Diagnostic> errors;
    for (std::size_t at = 0; at < lines.size(); ++at) {
        const auto has = [&](std::string_view words) { return lines[at].find(words) != std::string_view::npos; };
        if ((has("error:") || has("error ") || lines[at].starts_with("nvcc fatal")) && !lines[at].starts_with("  ") &&
            !has("warning") && !has("detected in the compilation")) {
            const std::string_view next = at + 1 < lines.size() ? lines[at + 1] : "";
            // clang and GCC put the line's number and a bar in front.
            const std::size_t source = next.find_first_not_of(" \t0123456789|");
            errors.push_back({trim(lines[at]), next.substr(std::min(source, next.size()))});
        }
    }
    return errors;
}

bool is_directive(std::string_view line, std::string_view name) {
    return line.starts_with('#') && trim(line.substr(1)).starts_with(name);
}

} // namespace

std::string errors_in(std::string_view log) {
    constexpr std::size_t most_lines = 4;
    std::vector<std::string> lines;
    for (const Diagnostic& error : error_diagnostics(log)) {
        if (lines.size() < most_lines) {
            lines.emplace_back(error.line);
        }
    }
    return lines.empty() ? std::string(trim(log)) : join(lines, "\n");
}

Cause cause_in(std::string_view log) {
    const std::vector<Diagnostic> errors = error_diagnostics(log);
    if (errors.empty()) {
        return Cause::configuration;
    }
    const auto& [line, quoted] = errors.front();
    const std::size_t end = std::min(line.find("error:"), line.size());
    const std::string_view severity = line.substr(0, end);
    const std::string_view message = trim(line.substr(std::min(end + 6, line.size())));
    if (message.starts_with("static assertion") || message.starts_with("#error") || is_directive(quoted, "error")) {
        return Cause::rejected_by_source;
    }
    if (severity.ends_with("fatal ") || severity.ends_with("catastrophic ")) {
        return Cause::missing_file;
    }
    return line.starts_with("nvcc ") ? Cause::toolchain : Cause::configuration;
}

std::string macro_cure(const std::vector<Macro>& macros, std::string_view log) {
    const std::vector<Diagnostic> errors = error_diagnostics(log);
    const Diagnostic first = errors.empty() ? Diagnostic{} : errors.front();
    for (const Macro& macro : macros) {
        if (has_word(first.quoted, macro.name) && is_directive(first.quoted, "pragma")) {
            return fmt::format("\nnvcc does not expand {0} in a #pragma; write `constexpr int tuned = {0};` above it, "
                               "and use that name in it",
                               macro.name);
        }
        if (has_word(first.quoted, macro.name) && has_word(first.line, "expected")) {
            return fmt::format("\nthe parameter {0} is a macro; if the source uses that name for something else, write "
                               "`{0}: {{values: [...], macro: false}}`",
                               macro.name);
        }
    }
    return "";
}

} // namespace gputune
