#pragma once

// Users' names and compilers' messages stay text, whatever reads the report.

#include <string>
#include <string_view>

namespace gputune {

/// On one line, with nothing that a terminal would obey.
std::string printable(std::string_view text);
/// For a paragraph or a table's cell.
std::string markdown_text(std::string_view text);
/// Quoted where needed. What a spreadsheet would run as a formula gets an apostrophe in front.
void append_csv_text(std::string& line, std::string_view text);

} // namespace gputune
