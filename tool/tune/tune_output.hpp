#pragma once

#include "tool/tune/overall.hpp"

namespace gputune {

void print_tuning(const Tuning& tuning);
void print_overall(const std::vector<Tuning>& tunings, const std::optional<Overall>& overall);

/// The first search's fields are at the top. Where there are several, `cases` has them all.
void print_tunings_json(const std::vector<Tuning>& tunings, const std::optional<Overall>& overall);

/// What --dry-run says of each case.
void print_spaces(const std::vector<std::pair<std::string, Space>>& spaces, bool json);

} // namespace gputune
