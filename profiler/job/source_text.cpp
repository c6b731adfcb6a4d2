#include "profiler/job/source_text.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace gputune {
namespace {

std::size_t past(std::string_view text, std::string_view ending, std::size_t from) {
    const std::size_t at = text.find(ending, from);
    return at == std::string_view::npos ? text.size() : at + ending.size();
}

std::size_t continuation_length(std::string_view text) {
    return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
}

/// The length of the blank, comment or escaped newline that `text` starts with. A plain newline does not count.
std::size_t gap_length(std::string_view text) {
    if (text.starts_with("/*")) {
        return past(text, "*/", 2);
    }
    if (text.starts_with("//")) {
        std::size_t length = 2;
        while (length < text.size() && text[length] != '\n') {
            length += std::max<std::size_t>(1, continuation_length(text.substr(length)));
        }
        return length;
    }
    return text[0] != '\n' && std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : continuation_length(text);
}

std::size_t token_length(std::string_view text) {
    for (const std::string_view opening : {"R\"", "LR\"", "uR\"", "UR\"", "u8R\""}) {
        if (text.starts_with(opening)) {
            const std::size_t body = past(text, "(", opening.size());
            return past(text, ")" + std::string(text.substr(opening.size(), body - opening.size() - 1)) + "\"", body);
        }
    }
    std::size_t length = 1;
    if (text[0] == '"' || text[0] == '\'') {
        // An apostrophe in `#error don't` has no partner, so the line's end closes it.
        while (length < text.size() && text[length] != text[0] && text[length] != '\n') {
            length += text[length] == '\\' ? 2 : 1;
        }
        return std::min(text.size(), length + (length < text.size() && text[length] == text[0] ? 1 : 0));
    }
    if (!is_word_character(text[0])) {
        return text.starts_with("::") ? 2 : 1;
    }
    const bool number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
    while (length < text.size() &&
           (is_word_character(text[length]) || (number && (text[length] == '.' || text[length] == '\'')))) {
        ++length;
    }
    return length;
}

/// Writes the tokens with a space after each. Punctuation that C++ would read as one operator stays joined, since
/// `a - -b` is not `a--b`.
void spell_out(const std::vector<SourceToken>& tokens, std::string& text) {
    constexpr std::string_view operators = " ++ -- -> << >> <= >= == != && || += -= *= /= %= &= |= ^= ## .* .. ";
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const std::string_view token = tokens[at].text;
        const bool touches_next = at + 1 < tokens.size() && token.end() == tokens[at + 1].text.begin();
        const bool joins = touches_next && token.size() == 1 &&
                           operators.find(std::string{' ', token[0], *token.end(), ' '}) != std::string_view::npos;
        text.append(token).append(joins ? "" : " ");
    }
}

using Reach = Conditionals::Reach;

Reach opposite(Reach reach) {
    return reach == Reach::never ? Reach::always : reach == Reach::always ? Reach::never : reach;
}

} // namespace

std::vector<SourceToken> source_tokens(std::string_view source) {
    std::vector<SourceToken> tokens;
    int line = 1;
    bool line_is_new = true;
    bool in_directive = false;
    while (!source.empty()) {
        std::size_t length = gap_length(source);
        if (source[0] == '\n') {
            length = 1;
            line = in_directive && tokens.back().text == first_line_mark ? 0 : line;
            line_is_new = true;
            in_directive = false;
        } else if (length == 0) {
            length = token_length(source);
            const SourceToken token{source.substr(0, length), line, line_is_new && source[0] == '#'};
            if (in_directive) {
                tokens.back().text = text_between(tokens.back(), token);
            } else {
                tokens.push_back(token);
            }
            in_directive = in_directive || token.directive;
            line_is_new = false;
        }
        line += static_cast<int>(std::ranges::count(source.substr(0, length), '\n'));
        source.remove_prefix(length);
    }
    return tokens;
}

bool is_identifier(std::string_view text) {
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
           std::ranges::all_of(text, is_word_character);
}

std::string_view text_between(const SourceToken& first, const SourceToken& last) {
    return {first.text.begin(), last.text.end()};
}

Directive::Directive(const SourceToken& token) : operands(source_tokens(token.text.substr(1))) {
    if (!operands.empty()) {
        name = operands.front().text;
        operands.erase(operands.begin());
    }
}

std::string_view Directive::operand(std::size_t index) const {
    return index < operands.size() ? operands[index].text : "";
}

std::string_view Directive::text_from(std::size_t index) const {
    return index < operands.size() ? text_between(operands[index], operands.back()) : "";
}

void Conditionals::follow(const Directive& directive) {
    if (directive.name.starts_with("if")) {
        levels_.push_back({holds(directive), Reach::never});
    } else if (directive.name.starts_with("el") && !levels_.empty()) {
        Level& level = levels_.back();
        level.earlier = std::max(level.earlier, level.branch);
        level.branch = std::min(opposite(level.earlier), directive.name == "else" ? Reach::always : holds(directive));
    } else if (directive.name == "endif" && !levels_.empty()) {
        levels_.pop_back();
    } else if (directive.name == "define" && reach() != Reach::never) {
        (reach() == Reach::always ? defined_ : perhaps_defined_).emplace(directive.operand(0));
    }
}

Reach Conditionals::reach() const {
    Reach least = Reach::always;
    for (const Level& level : levels_) {
        least = std::min(least, level.branch);
    }
    return least;
}

Reach Conditionals::is_defined(std::string_view name) const {
    if (defined_.contains(name)) {
        return Reach::always;
    }
    const bool toolkit_may_define = name.starts_with('_') || name.starts_with("CUDA");
    return toolkit_may_define || perhaps_defined_.contains(name) ? Reach::perhaps : Reach::never;
}

/// Understands `defined`, 0, 1, `!`, `&&` and `||`. Any other term, or anything in brackets, is unknown.
Reach Conditionals::holds(const Directive& directive) const {
    if (directive.name.ends_with("def")) {
        const Reach defined = is_defined(directive.operand(0));
        return directive.name.ends_with("ndef") ? opposite(defined) : defined;
    }
    Reach any = Reach::never;
    Reach all = Reach::always;
    std::vector<std::string_view> term;
    int depth = 0;
    for (std::size_t at = 0; at <= directive.operands.size(); ++at) {
        const std::string_view word = directive.operand(at);
        depth += word == "(" ? 1 : word == ")" ? -1 : 0;
        const bool joins = depth == 0 && (word == "&" || word == "|") && directive.operand(at + 1) == word;
        if (!joins && !word.empty()) {
            if (word != "(" && word != ")") {
                term.push_back(word);
            }
            continue;
        }
        const bool negated = !term.empty() && term.front() == "!";
        term.erase(term.begin(), term.begin() + (negated ? 1 : 0));
        Reach value = Reach::perhaps;
        if (term.size() == 2 && term[0] == "defined") {
            value = is_defined(term[1]);
        } else if (term.size() == 1 && (term[0] == "0" || term[0] == "1")) {
            value = term[0] == "1" ? Reach::always : Reach::never;
        }
        all = std::min(all, negated ? opposite(value) : value);
        if (word != "&") {
            any = std::max(any, std::exchange(all, Reach::always));
        }
        term.clear();
        ++at;
    }
    return any;
}

Hash hash_of_tokens(std::string_view written) {
    std::string source;
    while (!written.empty()) {
        const std::size_t continuation = continuation_length(written);
        source.append(written.substr(0, continuation == 0 ? 1 : 0));
        written.remove_prefix(std::max<std::size_t>(continuation, 1));
    }
    std::string text;
    std::vector<SourceToken> code;
    for (const SourceToken& token : source_tokens(source)) {
        if (!token.directive) {
            code.push_back(token);
            // Inside a macro it is left out, since there it nearly always serves an error message.
            text += token.text == "__LINE__" ? std::to_string(token.line) + "@" : "";
            continue;
        }
        spell_out(std::exchange(code, {}), text);
        const Directive directive(token);
        // A bracket that touches a macro's name starts its parameters, and one that does not starts its text.
        const bool has_parameters = directive.name == "define" && directive.operand(1) == "(" &&
                                    directive.operand(0).end() == directive.operand(1).begin();
        text.append("\n#").append(directive.name).append(has_parameters ? "() " : " ");
        spell_out(directive.operands, text);
        text += '\n';
    }
    spell_out(code, text);
    return hash_bytes(text);
}

} // namespace gputune
