#pragma once

#include "profiler/base/config.hpp"

#include <cstdio>
#include <string>
#include <vector>

namespace gputune {

bool is_terminal(std::FILE* stream);

enum class Style : std::uint8_t { bold = 1, faint = 2, red = 31, green = 32, yellow = 33 };

/// Returns plain text unless `stream` is a terminal and NO_COLOR is unset.
std::string styled(std::string_view text, Style style, std::FILE* stream = stdout);

/// Prints a line that is not a result on standard error.
void say(std::string_view message);
/// Overwrites the last progress line on a terminal. Like `say`, it ignores write errors: a full log must not stop work.
void show_progress(std::string_view line);

/// Flushes standard output. Throws SystemError if anything could not be written.
void flush_results();

/// Prints a command's --json answer, with "schema": 1 first.
void print_json(const Json& fields);

/// A table with aligned columns. A heading that starts with '>' marks a right-aligned column.
class Table {
public:
    explicit Table(std::vector<std::string> headings);
    void add(std::vector<std::string> row);
    [[nodiscard]] std::string text(std::string_view indent = "") const;

private:
    std::vector<bool> to_the_right_;
    std::vector<std::vector<std::string>> rows_;
};

} // namespace gputune
