#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gputune {

/// How many letters must be added, dropped or changed, whatever their case.
std::size_t edit_distance(std::string_view from, std::string_view to);
/// "; did you mean 'block'?", or nothing when no known word is near.
std::string spelling_hint(std::string_view word, const std::vector<std::string>& known);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// Without their line ends. The views point into `text`.
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trim(std::string_view text);
/// Some editors start a UTF-8 file with one.
std::string_view without_byte_order_mark(std::string_view text);
/// Whether it may stand in a name, in C++ or in an expression.
bool is_word_character(char character);

/// Three or four figures and a fitting unit: "12.4 us".
std::string format_time(double ms);
std::string format_bytes(std::uint64_t bytes);
/// "262,144"
std::string with_commas(double whole_number);
/// "1 trial", "2 trials"
std::string count_of(std::uint64_t count, std::string_view noun);

/// On one line, with nothing that a terminal would obey.
std::string printable(std::string_view text);

} // namespace gputune
