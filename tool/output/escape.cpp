#include "tool/output/escape.hpp"

#include <cctype>

namespace gputune {

std::string markdown_text(std::string_view text) {
    const std::string plain = printable(text);
    const auto is_word = [&](std::size_t index) {
        return index < plain.size() && std::isalnum(static_cast<unsigned char>(plain[index])) != 0;
    };
    std::string escaped;
    for (std::size_t index = 0; index < plain.size(); ++index) {
        const char letter = plain[index];
        const bool inside_word = letter == '_' && is_word(index - 1) && is_word(index + 1);
        if (!inside_word && std::string_view("\\`*_[]<>|&~#$@").find(letter) != std::string_view::npos) {
            escaped += '\\';
        }
        escaped += letter;
    }
    return escaped;
}

void append_csv_text(std::string& line, std::string_view text) {
    const bool quoted = text.find_first_of(",;\"\r\n\t") != std::string_view::npos;
    const std::size_t start = text.find_first_not_of(" \t\r\n");
    const bool formula =
        start != std::string_view::npos && std::string_view("=+-@").find(text[start]) != std::string_view::npos;
    line += quoted ? "\"" : "";
    line += formula ? "'" : "";
    for (const char letter : text) {
        line.append(letter == '"' ? 2 : 1, letter);
    }
    line += quoted ? "\"" : "";
}

} // namespace gputune
