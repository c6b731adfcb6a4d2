#pragma once

#include "tuner/engine/tune/tune.hpp"

namespace gputune {

void print_tuning(const Tuning& tuning);
void print_overall(const std::vector<Tuning>& tunings, const std::vector<Candidate>& overall);

/// `tuned` has an entry per kind of device. The first search's fields are at the top level. With several searches,
/// `cases` lists those of the first kind, and `devices` repeats this layout for every kind.
void print_tunings_json(const std::vector<JobTuning>& tuned);

void print_spaces(const std::vector<std::pair<std::string, Space>>& spaces, bool json);

} // namespace gputune
