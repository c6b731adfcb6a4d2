#pragma once

#include "profiler/job/source_text.hpp"

#include <optional>
#include <span>

namespace gputune {

using Tokens = std::span<const SourceToken>;

/// Empty outside the span, so that looking ahead or behind needs no check.
inline std::string_view word_at(Tokens tokens, std::size_t at) {
    return at < tokens.size() ? tokens[at].text : "";
}

/// Whether the tokens from `at` on are these.
bool reads(Tokens tokens, std::size_t at, std::initializer_list<std::string_view> words);

/// The first position of this word sequence, or the span's size if it is absent.
std::size_t find_words(Tokens tokens, std::initializer_list<std::string_view> words);

inline bool has_words(Tokens tokens, std::initializer_list<std::string_view> words) {
    return find_words(tokens, words) < tokens.size();
}

/// The tokens between the (, [, { or < at `open` and its matching bracket.
Tokens inside(Tokens tokens, std::size_t open);

/// The position after the bracket that matches the one at `open`.
inline std::size_t after_brackets(Tokens tokens, std::size_t open) {
    return open + inside(tokens, open).size() + 2;
}

/// Splits at each `separator` outside brackets. With `angles`, < and > count as brackets, as in declarations.
std::vector<Tokens> split_at(Tokens tokens, std::string_view separator, bool angles = false);

/// The value in `name = value`, where `name` is the token at `at`. Nothing if no assignment follows it.
std::optional<Tokens> assigned_at(Tokens tokens, std::size_t at);

/// Joins the tokens, with a space only between two words.
std::string joined(Tokens tokens);

std::string upper_case(std::string_view name);
/// Whether one of the words of a snake_case or camelCase name is among `words`, which are in lower case.
bool name_has(std::string_view name, std::initializer_list<std::string_view> words);

} // namespace gputune
