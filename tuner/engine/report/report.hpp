#pragma once

// Report data, computed once from the store and rendered by every format.

#include "db/plans.hpp"
#include "db/profiles.hpp"
#include "db/summaries.hpp"
#include "tuner/engine/report/filter.hpp"
#include "tuner/engine/report/importance.hpp"

namespace gputune {

struct TriedConfig {
    Trial trial;           ///< With the median time and score of its visits.
    std::size_t order = 0; ///< 1 for the first configuration tried.
    std::size_t visits = 0;
};

struct FailureGroup {
    Trial example;
    std::size_t configurations = 0;
};

struct SearchDetail {
    std::size_t tried = 0; ///< Distinct configurations.
    /// Best first, failures last. A large search keeps only the best, each that set a record, and a sample of the rest.
    std::vector<TriedConfig> configurations;
    std::vector<Importance> importance;
    std::vector<FailureGroup> failures; ///< Commonest first.
};

/// The latest version of one job, at one size, on one device.
struct TuningSummary {
    StoredContext stored;
    RunRecord run; ///< The latest.
    StatusCounts trials{};
    /// What `best` returns, or else the latest winner of this version, which is then `stale`.
    std::optional<Winner> best;
    std::vector<Winner> history;
    std::optional<SearchDetail> detail;

    [[nodiscard]] std::int64_t trial_count() const;
};

struct ProfileSummary {
    ProfileRecord record;
    std::optional<CeilingRecord> ceilings;
};

struct Report {
    std::vector<TuningSummary> tunings; ///< Newest first.
    std::vector<ProfileSummary> profiles;
    std::vector<PlanRecord> plans;

    [[nodiscard]] bool empty() const { return tunings.empty() && profiles.empty() && plans.empty(); }
};

/// Keeps the time and size of a report from growing with the store.
struct DetailLimits {
    std::size_t tunings = 0;        ///< How many of the newest get a SearchDetail.
    std::size_t configurations = 0; ///< In total, over those tunings.
};

/// The version of each job, size and device that has the exact match, or else that was tuned last. Newest first.
std::vector<TuningSummary> current_tunings(const Store& store, const ReportFilter& filter);

Report gather_report(const Store& store, const ReportFilter& filter, DetailLimits limits);

/// Lists about `most` configurations.
SearchDetail gather_detail(const Store& store, RowId context, const std::optional<Winner>& best, std::size_t most);

} // namespace gputune
