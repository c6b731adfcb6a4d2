#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gputune {

/// The case-insensitive number of insertions, deletions and substitutions.
std::size_t edit_distance(std::string_view from, std::string_view to);
/// "; did you mean 'block'?", or nothing when no known word is near.
std::string spelling_hint(std::string_view word, const std::vector<std::string>& known);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// The lines exclude their line ends, and point into `text`.
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trim(std::string_view text);
/// Some editors start a UTF-8 file with a byte-order mark.
std::string_view without_byte_order_mark(std::string_view text);
/// Whether the character may appear in an identifier, in C++ or in an expression.
bool is_word_character(char character);
bool has_word(std::string_view text, std::string_view word);

/// Three or four figures and a fitting unit: "12.4 us".
std::string format_time(double ms);
std::string format_bytes(std::uint64_t bytes);
/// "262,144"
std::string with_commas(double whole_number);
/// "1 trial", "2 trials"
std::string count_of(std::uint64_t count, std::string_view noun);

/// Makes the text a single line with no terminal control characters.
std::string printable(std::string_view text);

} // namespace gputune
