#include "profiler/job/expression/lexer.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/expression/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace gputune {
namespace {

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool starts_number(std::string_view text) {
    text.remove_prefix(text.starts_with('.') ? 1 : 0);
    return !text.empty() && is_digit(text[0]);
}

int radix_of(std::string_view number) {
    if (number.size() < 2 || number[0] != '0') {
        return 10;
    }
    const int letter = number[1] | 0x20;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

/// Takes in letters too, so that "2.0f" is one bad number and not a number beside a name.
std::size_t word_length(std::string_view text, bool number) {
    std::size_t length = 0;
    const bool decimal = number && radix_of(text) == 10;
    while (length < text.size()) {
        const char c = text[length];
        const bool exponent_sign = decimal && (c == '+' || c == '-') && (text[length - 1] | 0x20) == 'e';
        if (!is_word_character(c) && c != '.' && !exponent_sign) {
            break;
        }
        ++length;
    }
    return length;
}

Value number_from(std::string_view spelling) {
    const int radix = radix_of(spelling);
    std::string digits(spelling.substr(radix == 10 ? 0 : 2));
    std::erase(digits, '_');
    const char* const begin = digits.data();
    const char* const end = begin + digits.size();
    const bool whole = radix != 10 || std::ranges::all_of(digits, is_digit);
    std::int64_t integer = 0;
    double real = 0;
    const auto [stop, error] = whole ? std::from_chars(begin, end, integer, radix) : std::from_chars(begin, end, real);
    if (error == std::errc::result_out_of_range) {
        throw ExpressionFault(fmt::format("{} does not fit in {}", spelling, whole ? "int64" : "a double"));
    }
    if (error != std::errc{} || stop != end || spelling.back() == '_' || digits[0] == '-') {
        throw ExpressionFault(fmt::format("'{}' is not a number; write it as Python does, with no suffix", spelling));
    }
    if (spelling == "000") {
        throw ExpressionFault("a comma has split a number here; write 1_000_000 or 1e6 for 1,000,000");
    }
    if (whole && radix == 10 && digits[0] == '0' && integer != 0) {
        throw ExpressionFault(fmt::format("'{}' has a leading zero; drop it, or write 0o for octal", spelling));
    }
    return whole ? Value{integer} : Value{real};
}

std::size_t symbol_length(std::string_view text, std::size_t column) {
    constexpr std::array<std::string_view, 8> pairs = {"**", "//", "<<", ">>", "<=", ">=", "==", "!="};
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> from_c = {
        {{"&&", "and"}, {"||", "or"}, {"!", "not"}, {"=", "=="}, {"?", "A if CONDITION else B"}}};
    if (std::ranges::find(pairs, text.substr(0, 2)) != pairs.end()) {
        return 2;
    }
    for (const auto& [wrong, right] : from_c) {
        if (text.starts_with(wrong)) {
            throw ExpressionFault(
                fmt::format("'{}' at column {} is not an operator here; write '{}'", wrong, column, right));
        }
    }
    if (std::string_view("+-*/%&|^~<>()[]{},").find(text[0]) != std::string_view::npos) {
        return 1;
    }
    if (text[0] < ' ' || text[0] > '~') {
        throw ExpressionFault(fmt::format("the character at column {} is not plain ASCII; type it again", column));
    }
    throw ExpressionFault(fmt::format("unexpected '{}' at column {}", text[0], column));
}

Lexeme first_lexeme(std::string_view text, std::size_t column) {
    if (starts_number(text)) {
        const std::string_view number = text.substr(0, word_length(text, true));
        return {Lexeme::Kind::literal, number, number_from(number), column};
    }
    if (is_word_character(text[0])) {
        return {Lexeme::Kind::word, text.substr(0, word_length(text, false)), {}, column};
    }
    if (text[0] == '\'' || text[0] == '"') {
        const std::size_t close = text.find(text[0], 1);
        if (close == std::string_view::npos) {
            throw ExpressionFault(fmt::format("the quote at column {} is never closed", column));
        }
        const std::string_view inside = text.substr(1, close - 1);
        if (inside.find('\\') != std::string_view::npos) {
            throw ExpressionFault(fmt::format("the text at column {} has a backslash; there are no escapes", column));
        }
        return {Lexeme::Kind::literal, text.substr(0, close + 1), std::string(inside), column};
    }
    return {Lexeme::Kind::symbol, text.substr(0, symbol_length(text, column)), {}, column};
}

} // namespace

std::vector<Lexeme> split_expression(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    std::vector<Lexeme> lexemes;
    for (std::size_t at = text.find_first_not_of(blanks); at != std::string_view::npos;
         at = text.find_first_not_of(blanks, at + lexemes.back().text.size())) {
        lexemes.push_back(first_lexeme(text.substr(at), at + 1));
    }
    lexemes.push_back({Lexeme::Kind::end, "", {}, text.size() + 1});
    return lexemes;
}

std::optional<Value> number_spelt(std::string_view text) {
    text = trim(text);
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
    if (!starts_number(text)) {
        return std::nullopt;
    }
    try {
        const Value value = number_from(text);
        const auto* integer = std::get_if<std::int64_t>(&value);
        return !negative ? value : integer != nullptr ? Value(-*integer) : Value(-std::get<double>(value));
    } catch (const ExpressionFault&) {
        return std::nullopt;
    }
}

} // namespace gputune
