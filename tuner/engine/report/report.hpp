#pragma once

// Report data, computed once from the store and rendered by every format.

#include "db/plans.hpp"
#include "db/profiles.hpp"
#include "db/summaries.hpp"
#include "profiler/base/config.hpp"
#include "tuner/engine/report/filter.hpp"

namespace gputune {

struct TimedConfig {
    const Config* config = nullptr;
    double time_ms = 0;
};

struct Importance {
    std::string parameter;
    double share = 0; ///< Its share of the explained variance in log time. The shares sum to 1.
};

/// Largest first, without the parameters that never varied. A search visits good values together, so one parameter's
/// averages would take credit for another's; this fits all of their effects at once.
std::vector<Importance> parameter_importance(const std::vector<TimedConfig>& observations);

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
