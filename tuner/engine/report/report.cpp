#include "tuner/engine/report/report.hpp"

#include "profiler/job/read/load_job.hpp"
#include "tuner/engine/select/catalogue.hpp"
#include "tuner/engine/selection.hpp"
#include <algorithm>
#include <numeric>

namespace gputune {
namespace {

/// Unlike libgputune, a report can read a job's file that has been edited since a command last saw it.
Query query_now(const Store& store, const StoredContext& stored, FileChecker& checker) {
    const std::vector<JobVersion> versions = job_versions(store, stored.id);
    if (!versions.empty() && !versions.front().files.empty() &&
        checker.state_of(versions.front().files) == FileChecker::State::edited) {
        try {
            const Job job = load_job(checker.locate(versions.front().files.front().name));
            if (const auto now = job.name == stored.context.job ? case_as_written(job, stored.context) : std::nullopt) {
                return now->query();
            }
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch): what was recorded then answers, as stale.
        }
    }
    return recorded_query(store, stored, checker);
}

} // namespace

std::int64_t TuningSummary::trial_count() const {
    return std::reduce(trials.begin(), trials.end());
}

std::vector<TuningSummary> current_tunings(const Store& store, const ReportFilter& filter) {
    FileChecker checker(store.folder());
    std::vector<TuningSummary> tunings;
    for (const StoredContext& stored : current_contexts(store, filter.job)) {
        if (!filter.passes(stored.context)) {
            continue;
        }
        const Query query = query_now(store, stored, checker);
        const StoredContext current{find_context(store, query.context).value_or(0), query.context};
        TuningSummary& tuning = tunings.emplace_back(TuningSummary{.stored = current});
        if (match_of(stored.context, query.context) == Match::exact) {
            tuning.stored = stored;
        } else if (current.id != 0) {
            tuning.stored.context = load_context(store, current.id);
        }
        tuning.best = choose(stored_winners(store, tuning.stored), query);
        if (!is_exact(tuning.best)) {
            tuning = {.stored = stored, .best = choose(stored_winners(store, stored), {stored.context})};
            if (tuning.best) {
                tuning.best->match = Match::stale;
            }
        }
    }
    return tunings;
}

Report gather_report(const Store& store, const ReportFilter& filter, DetailLimits limits) {
    constexpr std::size_t history_length = 100;
    Report report{current_tunings(store, filter)};
    for (TuningSummary& tuning : report.tunings) {
        tuning.run = latest_run(store, tuning.stored.id);
        tuning.trials = count_trials(store, tuning.stored.id);
        tuning.history = winner_history(store, tuning.stored, history_length);
    }
    const std::size_t detailed = std::min(limits.tunings, report.tunings.size());
    for (std::size_t index = 0; index < detailed; ++index) {
        TuningSummary& tuning = report.tunings[index];
        tuning.detail = gather_detail(store, tuning.stored.id, tuning.best, limits.configurations / detailed);
    }
    std::vector<ProfileRecord> profiles = current_profiles(store);
    // A tuning keeps its own profile when another version of the job has been profiled since.
    for (const TuningSummary& tuning : report.tunings) {
        const Context& tuned = tuning.stored.context;
        const auto is_listed = [&](const ProfileRecord& listed) {
            return listed.context.job == tuned.job && match_of(listed.context, tuned) == Match::exact;
        };
        if (std::ranges::none_of(profiles, is_listed)) {
            if (ProfileRecord own = stored_profile(store, tuned); !own.kernels.empty()) {
                profiles.push_back(std::move(own));
            }
        }
    }
    for (ProfileRecord& record : profiles) {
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
