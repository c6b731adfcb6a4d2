#pragma once

// Users' names and compilers' messages stay text, whatever reads the report.

#include "profiler/base/text.hpp"
#include <string>
#include <string_view>

namespace gputune {

/// For a paragraph or a table's cell.
std::string markdown_text(std::string_view text);
/// Quoted where needed. What a spreadsheet would run as a formula gets an apostrophe in front.
void append_csv_text(std::string& line, std::string_view text);

} // namespace gputune
