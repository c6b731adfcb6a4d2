#include "profiler/base/text.hpp"
#include "tool/init/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gputune {
namespace {

/// Quotes text as needed for both flow and block style YAML.
std::string yaml_scalar(const std::string& text) {
    const bool plain = text.find_first_of(",[]{}#:'\"&|>!@`\n") == std::string::npos && !text.starts_with('*') &&
                       !text.starts_with('%') && !text.starts_with('?') && text != "null";
    if (plain) {
        return text;
    }
    std::string quoted = "\"";
    for (const char letter : text) {
        quoted += letter == '\n'                    ? "\\n"
                  : letter == '"' || letter == '\\' ? std::string{'\\', letter}
                                                    : std::string{letter};
    }
    return quoted + "\"";
}

std::string yaml_list(std::vector<std::string> items) {
    std::ranges::transform(items, items.begin(), yaml_scalar);
    return "[" + join(items, ", ") + "]";
}

class JobWriter {
public:
    explicit JobWriter(const Draft& draft) : draft_(draft) {}

    void line(std::size_t indent, const std::string& content, const std::string& comment = "") {
        constexpr std::size_t comment_column = 48;
        const std::string whole = std::string(indent, ' ') + content;
        text += comment.empty() ? whole + "\n" : fmt::format("{:<{}}  # {}\n", whole, comment_column, comment);
    }

    /// Unknown sizes start equal, so that a buffer sized by any two of them is large enough.
    void constants() {
        if (draft_.sizes.front().find(':') != std::string::npos) {
            line(0, fmt::format("constants: {{{}}}", join(draft_.sizes, ", ")), "from the host code");
            return;
        }
        std::vector<std::string> sizes;
        sizes.reserve(draft_.sizes.size());
        for (const std::string& size : draft_.sizes) {
            sizes.push_back(size + (draft_.sizes.size() == 1 ? ": 2**20" : ": 512"));
        }
        line(0, fmt::format("constants: {{{}}}", join(sizes, ", ")), "guesses: put your own sizes here");
    }

    void parameters() {
        if (draft_.parameters.empty()) {
            return;
        }
        line(0, "parameters:");
        std::vector<std::string> usual;
        for (const DraftParameter& parameter : draft_.parameters) {
            std::string values = fmt::format("[{}]", fmt::join(parameter.values, ", "));
            if (parameter.macro) {
                values = fmt::format("{{values: {}, macro: {}}}", values, *parameter.macro);
            }
            line(2, parameter.name + ": " + values, parameter.comment);
            usual.push_back(fmt::format("{}: {}", parameter.name, parameter.usual));
        }
        line(0, fmt::format("default: {{{}}}", join(usual, ", ")),
             "the truth, until you add 'expect:' or 'reference:'");
        if (!draft_.constraints.empty()) {
            line(0, "constraints: " + yaml_list(draft_.constraints));
        }
    }

    void launch(std::size_t indent, const DraftStep& step) {
        line(indent, "block: " + yaml_list(step.block));
        line(indent, "grid: " + yaml_list(step.grid), step.from_host_code ? "from the host code" : "a guess");
        if (!step.shared.empty()) {
            line(indent, "shared: " + yaml_scalar(step.shared), step.from_host_code ? "bytes" : "bytes; a guess");
        }
        line(indent, step.arguments.empty() ? "arguments: []" : "arguments:", "check each buffer's size");
        arguments(indent + 2, step.arguments);
    }

    void arguments(std::size_t indent, const std::vector<DraftArgument>& all) {
        for (const DraftArgument& argument : all) {
            const std::string name = yaml_scalar(argument.name);
            if (argument.kind == DraftArgument::Kind::repeated) {
                line(indent, "- " + name);
            } else if (argument.kind == DraftArgument::Kind::structure) {
                line(indent, "- name: " + name);
                line(indent + 2, "fields:");
                arguments(indent + 4, argument.fields);
            } else {
                line(indent,
                     fmt::format("- {{name: {}, type: {}, {}}}", name, yaml_scalar(argument.type), contents(argument)),
                     argument.comment);
            }
        }
    }

    std::string text;

private:
    [[nodiscard]] std::string contents(const DraftArgument& argument) const {
        if (argument.kind == DraftArgument::Kind::value) {
            return "value: " + yaml_scalar(argument.value);
        }
        const std::vector<std::string>& sizes = draft_.sizes;
        const std::string guess = sizes[0] + (argument.offsets ? " + 1" : sizes.size() > 1 ? " * " + sizes[1] : "");
        return "size: " + yaml_scalar(argument.value.empty() ? guess : argument.value) +
               (argument.fill.empty() ? "" : ", fill: " + argument.fill) + (argument.scratch ? ", verify: false" : "");
    }

    const Draft& draft_;
};

} // namespace

std::string job_text(const Draft& draft, const std::string& source, const std::vector<std::string>& include,
                     const std::string& schema) {
    JobWriter writer(draft);
    writer.line(0, "# yaml-language-server: $schema=" + schema);
    for (const std::string& note : draft.notes) {
        writer.line(0, "# " + note);
    }
    writer.line(0, "source: " + yaml_scalar(source));
    if (!include.empty()) {
        writer.line(0, "include: " + yaml_list(include));
    }
    if (draft.steps.size() == 1) {
        writer.line(0, "kernel: " + draft.steps.front().kernel);
    }
    if (!draft.defines.empty()) {
        writer.line(0, "defines: " + yaml_list(draft.defines));
    }
    writer.constants();
    writer.parameters();
    if (!draft.symbols.empty()) {
        writer.line(0, "symbols:", "__constant__ data");
        writer.arguments(2, draft.symbols);
    }
    if (draft.steps.size() == 1) {
        writer.launch(0, draft.steps.front());
        return writer.text;
    }
    writer.line(0, "steps:", "timed as one, and verified at the end");
    for (const DraftStep& step : draft.steps) {
        writer.line(2, "- kernel: " + step.kernel);
        writer.launch(4, step);
    }
    return writer.text;
}

} // namespace gputune
