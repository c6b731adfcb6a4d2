#pragma once

#include "tuner/engine/tune/tune.hpp"

namespace gputune {

void print_tuning(const Tuning& tuning);
void print_overall(const std::vector<Tuning>& tunings, const std::vector<Candidate>& overall);

/// One for each kind of device. The first search's fields are at the top. Where there are several, `cases` has all of
/// the first kind's, and `devices` the same again for every kind.
void print_tunings_json(const std::vector<JobTuning>& tuned);

/// What --dry-run says of each case.
void print_spaces(const std::vector<std::pair<std::string, Space>>& spaces, bool json);

} // namespace gputune
