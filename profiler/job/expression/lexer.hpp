#pragma once

#include "profiler/base/config.hpp"

#include <optional>

namespace gputune {

struct Lexeme {
    enum class Kind : std::uint8_t { literal, word, symbol, end };

    Kind kind = Kind::end;
    std::string_view text; ///< A word may hold dots.
    Value value;
    std::size_t column = 0; ///< From 1.
};

/// Always ends with Kind::end. Throws ExpressionFault.
std::vector<Lexeme> split_expression(std::string_view text);

/// The number that a text spells as Python would, with or without a sign. Nothing for any other text.
std::optional<Value> number_spelt(std::string_view text);

} // namespace gputune
