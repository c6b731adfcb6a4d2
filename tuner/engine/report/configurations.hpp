#pragma once

#include "db/summaries.hpp"

#include <span>

namespace gputune {

/// All visits to one configuration, in few enough bytes to keep millions.
struct ConfigSummary {
    std::uint64_t key = 0; ///< config_key of its JSON.
    RowId first_trial = 0;
    RowId deciding_trial = 0; ///< The deciding failure, or else the visit of median score.
    double time_ms = 0;
    double score = 0;
    std::uint32_t visits = 1;
    std::uint16_t cause = 0; ///< Equal for failures of one status whose reasons differ only in their numbers.
    Status status = Status::ok;
};

std::uint64_t config_key(std::string_view json);

/// `visits` are oldest first. Wrong output in any visit decides the result; another failure does only if it is last.
ConfigSummary merge_visits(std::span<ConfigSummary> visits);

/// Sorted by key, which is effectively a random order.
std::vector<ConfigSummary> summarise_configurations(const Store& store, RowId context);

} // namespace gputune
