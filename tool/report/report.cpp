#include "tool/report/report.hpp"

#include <algorithm>
#include <numeric>

namespace gputune {

std::int64_t TuningSummary::trial_count() const {
    return std::reduce(trials.begin(), trials.end());
}

Report gather_report(const Store& store, const ReportFilter& filter, DetailLimits limits) {
    constexpr std::size_t history_length = 100;
    Report report;
    for (const StoredContext& stored : current_contexts(store, filter.job)) {
        if (filter.passes(stored.context)) {
            report.tunings.push_back({stored, latest_run(store, stored.id), count_trials(store, stored.id),
                                      standing_answer(store, stored), winner_history(store, stored, history_length)});
        }
    }
    const std::size_t detailed = std::min(limits.tunings, report.tunings.size());
    for (std::size_t index = 0; index < detailed; ++index) {
        TuningSummary& tuning = report.tunings[index];
        tuning.detail = gather_detail(store, tuning.stored.id, tuning.answer, limits.configurations / detailed);
    }
    for (ProfileRecord& record : current_profiles(store)) {
        if (filter.passes(record.context)) {
            std::optional<CeilingRecord> ceilings = stored_ceilings(store, record.context.device);
            report.profiles.push_back({std::move(record), std::move(ceilings)});
        }
    }
    std::ranges::copy_if(latest_plans(store), std::back_inserter(report.plans),
                         [&](const PlanRecord& plan) { return filter.passes(plan); });
    return report;
}

} // namespace gputune
