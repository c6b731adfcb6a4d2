#pragma once

// Escapes users' names and compiler messages, so that no viewer interprets them as markup or formulas.

#include "profiler/base/text.hpp"
#include <string>
#include <string_view>

namespace gputune {

/// Escapes text for a paragraph or a table cell.
std::string markdown_text(std::string_view text);
/// Quotes where needed, and puts an apostrophe before text that a spreadsheet would run as a formula.
void append_csv_text(std::string& line, std::string_view text);

} // namespace gputune
