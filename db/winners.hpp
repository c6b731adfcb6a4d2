#pragma once

// Which stored winner answers a question, and how well.

#include "db/tuning.hpp"

#include <functional>

namespace gputune {

/// A winner, and where it won.
struct Answer {
    Context context;
    Winner winner;
    std::vector<std::string> constraints;
    std::string commit;
    std::string ended;            ///< When, in UTC.
    bool weakly_verified = false; ///< By a version before 0.2.0, and by no later one.
};

using ConfigTest = std::function<bool(const Config&)>;

/// The winner that stands in a context, among those that `allowed` passes, if it is given. A later winner replaces an
/// earlier one that it competed with or is faster than, so a search narrowed by --set cannot displace a better result.
/// A configuration that later gave wrong output, or failed twice, never stands.
std::optional<Answer> standing_answer(const Store& store, const StoredContext& stored, const ConfigTest& allowed = {});

/// Whether a source file that the context's latest run read is on this machine, and has changed since.
bool sources_edited(const Store& store, RowId context);

/// From the best to the worst. Only `exact` has been verified.
enum class Match : std::uint8_t { exact, other_size, other_device, stale };

constexpr std::string_view name_of(Match match) {
    constexpr std::array<std::string_view, 4> names = {"exact", "other_size", "other_device", "stale"};
    return names.at(static_cast<std::size_t>(match));
}

Match match_of(const Context& stored, const Context& wanted);

/// Why an answer with this match is not to be trusted: "was tuned at another size (N=1000)".
std::string explain_match(Match match, const Context& stored, const Context& wanted);

/// Orders stored contexts by how much they say of the wanted one: less is nearer. The same hardware counts first, then
/// the size, then the version of the source.
using Remoteness = std::tuple<bool, bool, double, Match>;
Remoteness remoteness(const Context& stored, const Context& wanted);

} // namespace gputune
