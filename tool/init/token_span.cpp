#include "tool/init/token_span.hpp"

#include <algorithm>
#include <cctype>

namespace gputune {
namespace {

int depth_change(std::string_view word, bool angles) {
    if (word == "(" || word == "[" || word == "{" || (angles && word == "<")) {
        return 1;
    }
    return word == ")" || word == "]" || word == "}" || (angles && word == ">") ? -1 : 0;
}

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

} // namespace gputune
