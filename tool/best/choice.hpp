#pragma once

// Which configuration a job should run with, from the store or a lock file.

#include "db/winners.hpp"
#include "tool/session/subject.hpp"

namespace gputune {

struct Choice {
    /// Sets every parameter of the subject's space, and passes its constraints. It has been verified only if the match
    /// is exact, so anything else is for a caller that verifies it, or whose user asked for the nearest.
    Config config;
    Match match = Match::stale;
    Answer origin;
};

/// The exact match if there is one, else the nearest that fits the subject's space.
std::optional<Choice> choose_from_store(const Store& store, const Subject& subject);
/// The same, among the entries of a lock file.
std::optional<Choice> choose_from_lock(const std::vector<Answer>& entries, const Subject& subject);

/// A sentence for the user: "the best of saxpy was tuned at another size (N=1000)".
std::string describe_choice(const std::optional<Choice>& choice, const Subject& subject);

} // namespace gputune
