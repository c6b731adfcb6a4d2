#include "tool/init/translator.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <algorithm>
#include <cctype>

namespace gputune {
namespace {

bool starts_as_number(std::string_view word) {
    return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) != 0;
}

std::string without_suffix(std::string_view literal) {
    std::string number(literal.substr(0, literal.find_last_not_of(literal.starts_with("0x") ? "uUlL" : "uUlLfF") + 1));
    std::erase(number, '\'');
    return number;
}

/// The operator at `at` as Python spells it, and how many tokens it has.
std::pair<std::string, std::size_t> operator_at(Tokens code, std::size_t at, bool floating) {
    static const std::map<std::string, std::string> spellings = {
        {"<<", " << "}, {">>", " >> "}, {"<=", " <= "}, {">=", " >= "}, {"==", " == "}, {"!=", " != "}, {"&&", " and "},
        {"||", " or "}, {"+", " + "},   {"-", " - "},   {"*", " * "},   {"%", " % "},   {"<", " < "},   {">", " > "},
        {"&", " & "},   {"|", " | "},   {"!", "not "},  {".", "."},     {"/", " // "}};
    const std::string first(code[at].text);
    if (const auto pair = spellings.find(first + std::string(word_at(code, at + 1))); pair != spellings.end()) {
        return {pair->second, pair->first.size()};
    }
    const bool in_number = at == 0 || (starts_as_number(code[at - 1].text) && code[at - 1].text.ends_with('e'));
    if ((first == "-" && in_number) || (first == "/" && floating)) {
        return {first == "/" ? " / " : first, 1};
    }
    const auto single = spellings.find(first);
    return {single == spellings.end() ? "" : single->second, 1};
}

bool is_floating_code(Tokens code) {
    for (std::size_t at = 0; at < code.size(); ++at) {
        const std::string_view word = code[at].text;
        if (((word == "float" || word == "double") && word_at(code, at - 2) != "sizeof") ||
            (starts_as_number(word) && word.find('.') != std::string_view::npos)) {
            return true;
        }
    }
    return false;
}

/// For `(total + part - 1) / part`, the total and the part. Otherwise nothing.
std::vector<Tokens> rounded_up_division(Tokens code) {
    const std::vector<Tokens> sides = split_at(code, "/");
    if (sides.size() != 2 || word_at(code, 0) != "(" || after_brackets(code, 0) != sides[0].size() ||
        split_at(sides[1], "*").size() != 1) {
        return {};
    }
    const Tokens sum = inside(code, 0);
    const std::size_t tail = sides[1].size() + 3;
    const bool rounds_up = sum.size() > tail && joined(sum.last(tail)) == "+" + joined(sides[1]) + "-1";
    return rounds_up ? std::vector{sum.first(sum.size() - tail), sides[1]} : std::vector<Tokens>{};
}

/// The length of a name such as `std::min`, `block.x` or `args->width`.
std::size_t path_length(Tokens code) {
    std::size_t length = 1;
    while (word_at(code, length) == "." || word_at(code, length) == "::" || reads(code, length, {"-", ">"})) {
        length += word_at(code, length) == "-" ? 3 : 2;
    }
    return std::min(length, code.size());
}

} // namespace

bool sounds_like_size(std::string_view name) {
    const bool of_the_launch = name_has(name, {"block", "blocks", "thread", "threads", "grid", "tile", "tiles", "warp",
                                               "warps", "shared", "smem", "bytes", "per", "partials"});
    return !of_the_launch && name_has(name, {"n",     "m",    "k",     "nx",     "ny",      "nz",    "w",      "h",
                                             "rows",  "cols", "nrows", "ncols",  "columns", "width", "height", "depth",
                                             "count", "size", "len",   "length", "num",     "numel", "dim",    "nnz",
                                             "lda",   "ldb",  "ldc",   "pitch",  "elements"});
}

std::string bracketed(const std::string& expression) {
    const std::vector<SourceToken> tokens = source_tokens(expression);
    const bool call = word_at(tokens, 1) == "(" && expression.find("//") == std::string::npos &&
                      after_brackets(tokens, 1) == tokens.size();
    return call || expression.find(' ') == std::string::npos ? expression : "(" + expression + ")";
}

std::string product_of(std::vector<std::string> factors) {
    if (factors.size() > 1) {
        std::ranges::transform(factors, factors.begin(), bracketed);
    }
    return factors.empty() ? "1" : join(factors, " * ");
}

std::string Translator::size_named(std::string_view variable) {
    std::string name = upper_case(variable);
    name += std::ranges::count(draft_.parameters, name, &DraftParameter::name) > 0 ? "_SIZE" : "";
    if (std::ranges::count(draft_.sizes, name) == 0) {
        draft_.sizes.push_back(name);
    }
    return name;
}

std::optional<Tokens> Translator::value_of(std::string_view variable) const {
    for (std::size_t at = before_.size(); at-- > 0;) {
        if (before_[at].text != variable || word_at(before_, at - 1) == ".") {
            continue;
        }
        if (const auto value = assigned_at(before_, at)) {
            return value;
        }
        const std::string_view next = word_at(before_, at + 1);
        if ((next == "(" || next == "{") &&
            (is_identifier(word_at(before_, at - 1)) || word_at(before_, at - 1) == ",")) {
            return inside(before_, at + 1);
        }
    }
    if (const auto global = outline_.globals.find(variable); global != outline_.globals.end()) {
        return global->second;
    }
    const MacroOutline* macro = outline_.find_macro(variable);
    return macro != nullptr ? std::optional<Tokens>(macro->value) : std::nullopt;
}

std::vector<Tokens> Translator::axes(Tokens code) const {
    const Tokens value = code.size() == 1 ? value_of(code[0].text).value_or(code) : code;
    const bool constructed = word_at(value, 0) == "dim3" || word_at(value, 0) == "{";
    const std::vector<Tokens> parts = split_at(constructed ? inside(value, value[0].text == "{" ? 0 : 1) : value, ",");
    const bool declared = code.size() == 1 && has_words(before_, {"dim3", code[0].text});
    return (constructed || declared || parts.size() > 1) && !parts.empty() ? parts : std::vector{code};
}

Declaration Translator::underlying(Declaration declaration) const {
    constexpr int longest_chain = 16;
    for (int step = 0; step < longest_chain && !find_data_type(declaration.type); ++step) {
        const std::string name = declaration.type.substr(declaration.type.rfind(':') + 1);
        if (const auto bound = types_.find(name); bound != types_.end()) {
            declaration.type = bound->second;
        } else if (const auto alias = outline_.aliases.find(name); alias != outline_.aliases.end()) {
            declaration.type = alias->second.type;
            declaration.pointer = declaration.pointer || alias->second.pointer;
        } else if (const MacroOutline* macro = outline_.find_macro(name)) {
            declaration.type = joined(macro->value);
        }
    }
    return declaration;
}

std::optional<DataType> Translator::type_named(Tokens code) const {
    return find_data_type(underlying({joined(code)}).type);
}

std::optional<std::string> Translator::convert_name(Tokens path) {
    const std::string_view name = path.back().text;
    if (const auto bound = bound_.find(joined(path)); bound != bound_.end()) {
        return bound->second;
    }
    if (std::ranges::count(draft_.parameters, name, &DraftParameter::name) > 0) {
        return std::string(name);
    }
    if (name == "true" || name == "false" || name == "warpSize") {
        return name == "true" ? "1" : name == "false" ? "0" : "32";
    }
    if (name_has(name, {"sms", "multi_processor_count", "sm_count", "num_sm", "multiprocessors"})) {
        return "device.sms";
    }
    if (path.size() == 3 && (name == "x" || name == "y" || name == "z")) {
        const std::vector<Tokens> all = axes(path.first(1));
        const auto axis = static_cast<std::size_t>(name[0] - 'x');
        return axis < all.size() ? convert(all[axis]) : "1";
    }
    const std::optional<Tokens> value = path.size() == 1 || path[1].text == "::" ? value_of(name) : std::nullopt;
    // The user may change a size that `main` happens to use, but not one that is compiled into the kernel.
    const bool compiled_in = outline_.globals.contains(name) || outline_.find_macro(name) != nullptr;
    const bool given_outright = value && std::ranges::none_of(*value, is_identifier, &SourceToken::text);
    if (!value || (sounds_like_size(name) && given_outright && !compiled_in)) {
        return size_named(name);
    }
    const std::optional<std::string> converted = convert(*value);
    return converted || !sounds_like_size(name) ? converted : size_named(name);
}

std::optional<std::string> Translator::convert_call(std::string_view function, const std::vector<Tokens>& operands) {
    if (function == "sizeof" && operands.size() == 1) {
        const auto type = type_named(operands[0]);
        return type ? std::optional(std::to_string(size_of(type->scalar) * type->lanes)) : std::nullopt;
    }
    std::vector<std::string> values;
    for (const Tokens operand : operands) {
        const auto value = convert(operand);
        if (!value) {
            return std::nullopt;
        }
        values.push_back(*value);
    }
    if (values.size() == 2 && name_has(function, {"ceil_div", "ceildiv", "cdiv", "div_up", "divup", "div_ceil"})) {
        return fmt::format("ceil({} / {})", bracketed(values[0]), bracketed(values[1]));
    }
    if (function == "min" || function == "max" || function == "ceil" || function == "ceilf") {
        return fmt::format("{}({})", function.substr(0, 4), join(values, ", "));
    }
    const bool cast = function == "static_cast" || find_data_type(function);
    return cast && values.size() == 1 ? std::optional(values[0]) : std::nullopt;
}

std::optional<std::string> Translator::convert(Tokens code) {
    if (const std::vector<Tokens> operands = rounded_up_division(code); !operands.empty() && --steps_left_ > 0) {
        return convert_call("ceil_div", operands);
    }
    std::string text;
    for (std::size_t at = 0; at < code.size();) {
        if (--steps_left_ < 0) {
            return std::nullopt;
        }
        const std::size_t start = at;
        std::optional<std::string> operand;
        if (code[at].text == "(") {
            const Tokens inner = inside(code, at);
            at = after_brackets(code, at);
            operand = type_named(inner) ? "" : convert(inner);
        } else if (starts_as_number(code[at].text)) {
            operand = without_suffix(code[at++].text);
        } else if (is_identifier(code[at].text)) {
            const Tokens path = code.subspan(at, path_length(code.subspan(at)));
            at += path.size();
            if (word_at(code, at) == "<" && word_at(code, after_brackets(code, at)) == "(") {
                at = after_brackets(code, at);
            }
            const bool call = word_at(code, at) == "(";
            operand = call ? convert_call(path.back().text, split_at(inside(code, at), ",")) : convert_name(path);
            at = call ? after_brackets(code, at) : at;
        } else if (const auto [spelling, length] = operator_at(code, at, is_floating_code(code)); !spelling.empty()) {
            text += spelling;
            at += length;
            continue;
        }
        if (!operand) {
            return std::nullopt;
        }
        text += start == 0 && at >= code.size() ? *operand : bracketed(*operand);
    }
    return text;
}

std::optional<std::string> Translator::translate(Tokens code) {
    // Bound the work, and stop infinite recursion on `n = n / 2`.
    steps_left_ = 400;
    const std::size_t sizes = draft_.sizes.size();
    try {
        if (auto text = convert(code)) {
            return Expression(*text, "").text();
        }
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): C++ that is no Python is handled like any other.
    }
    draft_.sizes.resize(sizes);
    return std::nullopt;
}

std::optional<std::string> Translator::translate_with_known_sizes(Tokens code) {
    const std::size_t sizes = draft_.sizes.size();
    std::optional<std::string> text = translate(code);
    const bool known = draft_.sizes.size() == sizes;
    draft_.sizes.resize(sizes);
    return known ? text : std::nullopt;
}

std::optional<std::int64_t> Translator::integer(Tokens code) {
    Scope scope;
    for (const DraftParameter& parameter : draft_.parameters) {
        scope.set(parameter.name, parameter.usual);
    }
    try {
        const auto text = translate_with_known_sizes(code);
        return text ? std::optional(Expression(*text, "").integer(scope)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

} // namespace gputune
