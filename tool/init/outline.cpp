#include "tool/init/outline.hpp"

#include "tool/init/outline.hpp"
#include <algorithm>
#include <cctype>
#include <utility>

namespace gputune {
namespace {

int depth_change(std::string_view word, bool angles) {
    if (word == "(" || word == "[" || word == "{" || (angles && word == "<")) {
        return 1;
    }
    return word == ")" || word == "]" || word == "}" || (angles && word == ">") ? -1 : 0;
}

Declaration read_declaration(Tokens tokens) {
    static const std::set<std::string_view> qualifiers = {
        "const",     "volatile",          "__restrict__", "__restrict", "struct", "enum", "static",
        "constexpr", "__grid_constant__", "__constant__", "__device__", "inline", "&",    "extern"};
    static const std::set<std::string_view> type_words = {"int", "long", "short", "char", "float", "double"};
    Declaration declaration;
    const std::size_t equals = find_words(tokens, {"="});
    declaration.initial = tokens.subspan(std::min(tokens.size(), equals + 1));
    tokens = tokens.first(equals);
    std::vector<SourceToken> words;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const std::string_view word = tokens[at].text;
        if (word == "[" || word == "alignas" || word == "__align__") {
            if (word == "[" && word_at(tokens, at + 1) != "[") {
                declaration.extents.push_back(inside(tokens, at));
            }
            at = after_brackets(tokens, word == "[" ? at : at + 1) - 1;
        } else if (word == "*") {
            declaration.pointer = true;
        } else if (!qualifiers.contains(word)) {
            words.push_back(tokens[at]);
        }
        declaration.read_only = declaration.read_only || (word == "const" && !declaration.pointer);
    }
    if (words.size() > 1 && is_identifier(words.back().text) && !type_words.contains(words.back().text) &&
        words[words.size() - 2].text != "::") {
        declaration.name = words.back().text;
        words.pop_back();
    }
    declaration.type = joined(words) == "class" ? "typename" : joined(words);
    return declaration;
}

std::vector<Declaration> read_declarations(Tokens list) {
    std::vector<Declaration> declarations;
    for (const Tokens item : split_at(list, ",", true)) {
        declarations.push_back(read_declaration(item));
    }
    return joined(list) == "void" ? std::vector<Declaration>{} : declarations;
}

std::vector<Declaration> read_members(Tokens body) {
    std::vector<Declaration> members;
    for (Tokens statement : split_at(body, ";")) {
        // A member function's body has no closing semicolon, so it is still attached to the next member.
        while (find_words(statement, {"{"}) < find_words(statement, {"="}) &&
               find_words(statement, {"("}) < find_words(statement, {"{"})) {
            statement =
                statement.subspan(std::min(statement.size(), after_brackets(statement, find_words(statement, {"{"}))));
        }
        statement = statement.subspan(word_at(statement, 1) == ":" ? 2 : 0);
        const bool aligned = word_at(statement, 0) == "alignas" || word_at(statement, 0) == "__align__";
        if ((!aligned && find_words(statement, {"("}) < find_words(statement, {"="})) ||
            has_words(statement, {"static"}) || has_words(statement, {"using"}) || has_words(statement, {"typedef"})) {
            continue;
        }
        const std::size_t first = members.size();
        for (Declaration& member : read_declarations(statement)) {
            if (members.size() > first) {
                member.name = std::exchange(member.type, members[first].type);
                member.read_only = members[first].read_only;
            }
            members.push_back(std::move(member));
        }
    }
    return members;
}

void read_file_into(Outline& outline, const SourceFile& file, bool main_file) {
    Conditionals conditionals({"__CUDACC__"});
    constexpr std::string_view guards_a_value = "#";
    std::vector<std::set<std::string_view>> conditions;
    for (const SourceToken& token : source_tokens(file.text)) {
        const bool live = conditionals.reach() != Conditionals::Reach::never;
        if (!token.directive) {
            outline.tokens.insert(outline.tokens.end(), live ? 1 : 0, token);
            continue;
        }
        const Directive directive(token);
        conditionals.follow(directive);
        if (directive.name.starts_with("if")) {
            conditions.emplace_back();
            for (const SourceToken& operand : directive.operands) {
                conditions.back().insert(operand.text);
            }
        } else if (directive.name == "endif" && !conditions.empty()) {
            conditions.pop_back();
        } else if (directive.name == "define" && live && !directive.operands.empty()) {
            const std::string_view name = directive.operand(0);
            // One guard may cover several macros, as Kernel Tuner's does.
            const bool guarded = !conditions.empty() && directive.operands.size() > 1 &&
                                 (conditions.back().contains(name) || conditions.back().contains("kernel_tuner") ||
                                  conditions.back().contains(guards_a_value));
            if (guarded) {
                conditions.back().insert(guards_a_value);
                outline.guarded_for_kernel_tuner |= conditions.back().contains("kernel_tuner");
            }
            outline.macros.push_back({std::string(name),
                                      {directive.operands.begin() + 1, directive.operands.end()},
                                      guarded,
                                      main_file ? token.line : 0});
        }
    }
}

/// Walks the declarations that are outside any function or class.
class FileScopeReader {
public:
    explicit FileScopeReader(Outline& outline) : outline_(outline), tokens_(outline.tokens) {}

    void read() {
        std::size_t start = 0;
        for (std::size_t at = 0; at < tokens_.size(); ++at) {
            const std::string_view word = tokens_[at].text;
            const Tokens head = tokens_.subspan(start, at - start);
            if (word == "{" && (has_words(head, {"namespace"}) || joined(head) == "extern\"C\"")) {
                const Tokens name = head.subspan(std::min(head.size(), find_words(head, {"namespace"}) + 1));
                scopes_.push_back(name.empty() ? "" : joined(name) + "::");
            } else if (word == "{" && word_at(tokens_, at - 1) == "=") {
                at = after_brackets(tokens_, at) - 1;
                continue;
            } else if (word == "{") {
                const Tokens body = inside(tokens_, at);
                at += body.size() + 1;
                read_definition(head, body, word_at(tokens_, at + 1));
            } else if (word == ";") {
                read_statement(head);
            } else if (word != "}") {
                continue;
            } else if (!scopes_.empty()) {
                scopes_.pop_back();
            }
            start = at + 1;
        }
    }

private:
    [[nodiscard]] std::string qualified(std::string_view name) const {
        std::string whole;
        for (const std::string& scope : scopes_) {
            whole += scope;
        }
        return whole.append(name);
    }

    void read_statement(Tokens statement) {
        if (word_at(statement, 0) == "using" && word_at(statement, 2) == "=") {
            outline_.aliases.emplace(statement[1].text, read_declaration(statement.subspan(3)));
        } else if (word_at(statement, 0) == "typedef") {
            const Declaration alias = read_declaration(statement.subspan(1));
            outline_.aliases.emplace(alias.name, alias);
        } else if (has_words(statement, {"="})) {
            for (const Tokens part : split_at(statement, ",")) {
                const std::size_t equals = find_words(part, {"="});
                outline_.globals.emplace(word_at(part, equals - 1), part.subspan(std::min(part.size(), equals + 1)));
            }
        } else if (has_words(statement, {"__constant__"})) {
            Declaration& symbol = outline_.symbols.emplace_back(read_declaration(statement));
            symbol.name = qualified(symbol.name);
        }
    }

    void read_definition(Tokens head, Tokens body, std::string_view next) {
        KernelOutline kernel{.body = body};
        if (const std::size_t at = find_words(head, {"template", "<"}); at < head.size()) {
            kernel.template_parameters = read_declarations(inside(head, at + 1));
            head = head.subspan(std::min(head.size(), after_brackets(head, at + 1)));
        }
        if (head.empty()) {
            return;
        }
        if (has_words(head, {"__global__"})) {
            read_kernel(head, std::move(kernel));
        } else if (const std::size_t colon = find_words(head, {":"}); has_words(head, {"enum"})) {
            const Declaration base =
                colon < head.size() ? read_declaration(head.subspan(colon + 1)) : Declaration{"int"};
            outline_.aliases.emplace(head[0].text == "typedef" ? next : word_at(head, colon - 1), base);
        } else if (head.back().text != ")" && (has_words(head, {"struct"}) || has_words(head, {"class"}))) {
            outline_.structs.emplace(head[0].text == "typedef" ? next : word_at(head, colon - 1), read_members(body));
        } else if (has_words(head, {"__device__"})) {
            outline_.device_helpers.push_back(body);
        } else {
            read_launches(body);
        }
    }

    void read_kernel(Tokens head, KernelOutline kernel) {
        for (std::size_t at = 1; at < head.size(); ++at) {
            const std::string_view name = head[at - 1].text;
            if (head[at].text != "(") {
                continue;
            }
            if (is_identifier(name) && !name.starts_with("__") && name != "noexcept") {
                kernel.short_name = name;
                kernel.name = qualified(name);
                kernel.parameters = read_declarations(inside(head, at));
            }
            at = after_brackets(head, at) - 1;
        }
        if (!kernel.name.empty()) {
            outline_.kernels.push_back(std::move(kernel));
        }
    }

    void read_launches(Tokens body) {
        for (std::size_t at = 1; at < body.size(); ++at) {
            if (!reads(body, at, {"<", "<", "<"})) {
                continue;
            }
            HostLaunch launch{.before = body.first(at)};
            std::size_t name = at - 1;
            if (body[name].text == ">") {
                while (name > 0 && (word_at(body, name + 1) != "<" || after_brackets(body, name + 1) != at)) {
                    --name;
                }
                launch.template_arguments = split_at(inside(body, name + 1), ",", true);
            }
            launch.kernel = body[name].text;
            for (std::size_t back = name; back > 0 && body[back].text != ";"; --back) {
                const std::string_view word = body[back - 1].text;
                launch.conditional = launch.conditional || word == "if" || word == "else" || word == "case";
            }
            const Tokens rest = body.subspan(at + 3);
            const std::size_t end = find_words(rest, {">", ">", ">", "("});
            launch.configuration = split_at(rest.first(end), ",");
            launch.arguments = split_at(inside(rest, end + 3), ",");
            if (launch.configuration.size() >= 2) {
                outline_.launches.push_back(std::move(launch));
            }
        }
    }

    Outline& outline_;
    Tokens tokens_;
    std::vector<std::string> scopes_;
};

} // namespace

bool reads(Tokens tokens, std::size_t at, std::initializer_list<std::string_view> words) {
    return std::ranges::all_of(words, [&](std::string_view word) { return word_at(tokens, at++) == word; });
}

std::size_t find_words(Tokens tokens, std::initializer_list<std::string_view> words) {
    std::size_t at = 0;
    while (at < tokens.size() && !reads(tokens, at, words)) {
        ++at;
    }
    return at;
}

Tokens inside(Tokens tokens, std::size_t open) {
    if (open >= tokens.size()) {
        return {};
    }
    const Tokens rest = tokens.subspan(open + 1);
    int depth = 1;
    int parentheses = 0;
    for (std::size_t at = 0; at < rest.size(); ++at) {
        depth += depth_change(rest[at].text, tokens[open].text == "<" && parentheses == 0);
        parentheses += depth_change(rest[at].text, false);
        if (depth == 0) {
            return rest.first(at);
        }
    }
    return rest;
}

std::vector<Tokens> split_at(Tokens tokens, std::string_view separator, bool angles) {
    std::vector<Tokens> parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        depth += depth_change(tokens[at].text, angles);
        if (depth <= 0 && tokens[at].text == separator) {
            parts.push_back(tokens.subspan(start, at - start));
            start = at + 1;
        }
    }
    if (start < tokens.size()) {
        parts.push_back(tokens.subspan(start));
    }
    return parts;
}

std::optional<Tokens> assigned_at(Tokens tokens, std::size_t at) {
    if (word_at(tokens, at + 1) != "=" || word_at(tokens, at + 2) == "=" || at + 2 >= tokens.size()) {
        return std::nullopt;
    }
    const Tokens statement = split_at(tokens.subspan(at + 2), ";").front();
    return statement.empty() ? statement : split_at(statement, ",").front();
}

std::string joined(Tokens tokens) {
    std::string text;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        text += is_identifier(word_at(tokens, at - 1)) && is_identifier(tokens[at].text) ? " " : "";
        text += tokens[at].text;
    }
    return text;
}

std::string upper_case(std::string_view name) {
    std::string upper;
    for (std::size_t at = 0; at < name.size(); ++at) {
        const auto letter = static_cast<unsigned char>(name[at]);
        const bool hump =
            at > 0 && std::isupper(letter) != 0 && std::islower(static_cast<unsigned char>(name[at - 1])) != 0;
        upper += hump ? "_" : "";
        upper += static_cast<char>(std::toupper(letter));
    }
    return upper;
}

bool name_has(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string padded = "_" + upper_case(name) + "_";
    return std::ranges::any_of(
        words, [&](std::string_view word) { return padded.find("_" + upper_case(word) + "_") != std::string::npos; });
}

Outline::Outline(const Sources& sources) {
    for (const SourceFile& file : sources.files) {
        read_file_into(*this, file, &file == &sources.files.front());
    }
    FileScopeReader(*this).read();
}

const MacroOutline* Outline::find_macro(std::string_view name) const {
    const auto found = std::ranges::find(macros, name, &MacroOutline::name);
    return found == macros.end() ? nullptr : &*found;
}

} // namespace gputune
