#include "profiler/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <utility>

namespace gputune {
namespace {

std::string three_figures(double value, std::string_view unit) {
    return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : value < 100 ? 1 : 0, unit);
}

} // namespace

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column <= to.size(); ++column) {
            const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[column - 1]));
            const std::size_t cheapest = std::min({diagonal + (same ? 0 : 1), row[column] + 1, row[column - 1] + 1});
            diagonal = std::exchange(row[column], cheapest);
        }
    }
    return row.back();
}

std::string spelling_hint(std::string_view word, const std::vector<std::string>& known) {
    const auto distance = [&](const std::string& other) { return edit_distance(word, other); };
    const auto nearest = std::ranges::min_element(known, {}, distance);
    if (nearest == known.end() || distance(*nearest) > std::max<std::size_t>(1, (word.size() + 1) / 2)) {
        return "";
    }
    return fmt::format("; did you mean '{}'?", *nearest);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        lines.push_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
        text.remove_prefix(std::min(text.size(), line.size() + 1));
    }
    return lines;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_word_character(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::string_view without_byte_order_mark(std::string_view text) {
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string format_time(double ms) {
    if (ms >= 1000) {
        return three_figures(ms / 1000, "s");
    }
    return ms >= 1 ? three_figures(ms, "ms") : three_figures(ms * 1000, "us");
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) {
        return fmt::format("{} B", bytes);
    }
    double value = static_cast<double>(bytes) / 1024;
    std::size_t unit = 0;
    for (; value >= 1024 && unit + 1 < units.size(); ++unit) {
        value /= 1024;
    }
    return three_figures(value, units[unit]);
}

std::string with_commas(double whole_number) {
    std::string digits = fmt::format("{:.0f}", whole_number);
    for (std::size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, 1, ',');
    }
    return digits;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    const bool hisses = noun.ends_with("ch") || noun.ends_with('s');
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : hisses ? "es" : "s");
}

std::string printable(std::string_view text) {
    std::string shown;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        shown += byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
    }
    return shown;
}

bool has_word(std::string_view text, std::string_view word) {
    const std::string padded = fmt::format(" {} ", text);
    for (std::size_t at = padded.find(word); at != std::string::npos; at = padded.find(word, at + 1)) {
        if (!is_word_character(padded[at - 1]) && !is_word_character(padded[at + word.size()])) {
            return true;
        }
    }
    return false;
}

} // namespace gputune
