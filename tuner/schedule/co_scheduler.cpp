#include "tuner/schedule/co_scheduler.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/device/device.hpp"
#include "tuner/bandit/bandit.hpp"
#include "tuner/schedule/task.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// A plan has to gain this much to be kept in place of a simpler one.
constexpr double worthwhile_gain = 0.01;

/// Each request costs a round trip, so short runs are batched.
int samples_for(double ms) {
    return ms < 10 ? 3 : 1;
}

std::string lane_of(int stream) {
    if (const std::optional<Partition> partition = partition_of(stream)) {
        return fmt::format("{}{} SMs", partition->rest ? "all but " : "", partition->sms);
    }
    return stream == urgent_stream ? "with priority" : fmt::format("stream {}", stream);
}

class CoScheduler {
public:
    CoScheduler(Executor& executor, const std::vector<CoTask>& tasks) : executor_(executor), tasks_(tasks) {
        hold_all();
    }

    CoSchedule run(const std::optional<std::vector<Pairing>>& known) {
        result_.pairings = known.value_or(pair_tasks(tasks_));
        for (Pairing& pairing : result_.pairings) {
            result_.tried.push_back(pairing.memory && !known ? choose_overlap(pairing) : std::vector<TimedOverlap>{});
        }
        std::array<std::vector<Action>, 3> plans = {serial_plan(tasks_), streams_plan(tasks_)};
        if (std::ranges::any_of(result_.pairings, [](const Pairing& pairing) { return pairing.overlap.together; })) {
            plans[2] = paired_plan(tasks_, result_.pairings);
        }
        race(plans);
        trace(plans.at(static_cast<std::size_t>(result_.kept)));
        return std::move(result_);
    }

private:
    void hold_all() {
        for (std::size_t number = 0; number < tasks_.size(); ++number) {
            const CoTask& task = tasks_[number];
            HoldRequest request{number, task.variant, task.sliced, task.count};
            if (measures_rounding_) {
                apply_rounding(request.variant,
                               measure_unsliced_rounding(executor_, task.variant).value_or(Roundings{}));
            }
            const Reply reply = executor_.run(request, {});
            if (const auto* fault = std::get_if<Fault>(&reply)) {
                throw NegativeAnswer(
                    "task '{}' does not fit on the device beside the others: {}; lower the counts or sizes", task.name,
                    fault->reason);
            }
        }
    }

    /// Nothing, with a note, if the plan is wrong, hangs or crashes.
    std::optional<std::vector<double>> time_plan(const PlanRequest& request, const std::string& what) {
        Reply reply = executor_.run(request, {});
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            if (fault->may_be_rounding && !std::exchange(measures_rounding_, true)) {
                hold_all();
                return time_plan(request, what);
            }
            result_.notes.push_back(
                fmt::format("{} was ruled out ({}): {}", what, name_of(fault->status), fault->reason));
            hold_all();
            return std::nullopt;
        }
        return std::get<PlanTimes>(std::move(reply)).samples_ms;
    }

    std::vector<TimedOverlap> choose_overlap(Pairing& pairing) {
        const CoTask& compute = tasks_[pairing.compute];
        const CoTask& memory = tasks_[*pairing.memory];
        const std::vector<Overlap> overlaps = overlaps_for(compute, memory, executor_.info());
        const int samples = samples_for(compute.alone_ms * static_cast<double>(compute.count) +
                                        memory.alone_ms * static_cast<double>(memory.count));
        Bandit bandit(overlaps.size(), {.robust = false});
        constexpr std::size_t pulls_for_each = 4;
        for (std::size_t pull = 0; pull < pulls_for_each * overlaps.size(); ++pull) {
            const std::optional<std::size_t> arm = bandit.choose();
            const bool untried = arm && bandit.arms()[*arm].count == 0;
            if (!arm || (!untried && !bandit.challenger(worthwhile_gain))) {
                break;
            }
            const Overlap& overlap = overlaps[*arm];
            const bool cut = overlap.compute_slice > 0;
            const bool partitioned = overlap.partition_sms > 0;
            const auto times =
                time_plan({paired_plan(tasks_, {{pairing.compute, pairing.memory, overlap}}, false), samples, untried},
                          fmt::format("Running '{}' {}with '{}'", compute.name,
                                      cut           ? "in slices "
                                      : partitioned ? "on a part of the SMs "
                                                    : "",
                                      memory.name));
            for (const double ms : times.value_or(std::vector<double>{})) {
                bandit.report(*arm, ms);
            }
            // If one slicing of a kernel fails, skip the others, which may each hang too.
            for (std::size_t other = 0; !times && other < overlaps.size(); ++other) {
                if (other == *arm || (cut && overlaps[other].compute_slice > 0) ||
                    (partitioned && overlaps[other].partition_sms > 0)) {
                    bandit.retire(other);
                }
            }
        }
        pairing.overlap = overlaps[bandit.best().value_or(0)];
        std::vector<TimedOverlap> tried;
        for (std::size_t arm = 0; arm < overlaps.size(); ++arm) {
            if (const ArmRecord& record = bandit.arms()[arm]; record.count > 0 && !record.retired) {
                tried.push_back({overlaps[arm], bandit.cost(arm), record.count});
            }
        }
        return tried;
    }

    /// Times the plans again, interleaved, since the samples of the bandit's winner are biased low.
    void race(std::array<std::vector<Action>, 3>& plans) {
        constexpr int least_rounds = 3;
        constexpr int most_rounds = 15;
        constexpr double enough_ms = 1500;
        std::array<std::vector<double>, 3> samples;
        const Stopwatch clock;
        for (int round = 0; round < most_rounds && (round < least_rounds || clock.elapsed_ms() < enough_ms); ++round) {
            for (std::size_t kind = 0; kind < plans.size(); ++kind) {
                if (plans[kind].empty()) {
                    continue;
                }
                const int count = round == 0 ? 1 : samples_for(samples[0].front());
                if (const auto times = time_plan({plans[kind], count, round == 0},
                                                 fmt::format("The {} plan", plan_kind_names[kind]))) {
                    samples[kind].insert(samples[kind].end(), times->begin(), times->end());
                } else if (kind == 0) {
                    throw NegativeAnswer("{}", result_.notes.back());
                } else {
                    plans[kind].clear();
                }
            }
        }
        for (std::size_t kind = 0; kind < plans.size(); ++kind) {
            result_.time_ms[kind] = plans[kind].empty() ? std::nullopt : std::optional(median(samples[kind]));
            const double needed = static_cast<PlanKind>(kind) == PlanKind::paired ? 1 - worthwhile_gain : 1;
            if (result_.time_ms[kind] && *result_.time_ms[kind] < needed * result_.ms_of(result_.kept)) {
                result_.kept = static_cast<PlanKind>(kind);
            }
        }
    }

    void trace(const std::vector<Action>& plan) {
        const std::vector<Span> spans =
            ask(executor_, PlanRequest{.actions = plan, .samples = 0, .trace = true}).launches;
        auto span = spans.begin();
        for (const Action& action : plan) {
            if (action.kind == Action::Kind::launch && span != spans.end()) {
                result_.timeline.push_back(
                    {lane_of(action.stream), tasks_[action.job].name, span->start_ms, span->end_ms});
                ++span;
            }
        }
    }

    Executor& executor_;
    bool measures_rounding_ = false; ///< Set once a result has needed it.
    const std::vector<CoTask>& tasks_;
    CoSchedule result_;
};

} // namespace

CoSchedule co_schedule(Executor& executor, const std::vector<CoTask>& tasks,
                       const std::optional<std::vector<Pairing>>& known) {
    return CoScheduler(executor, tasks).run(known);
}

} // namespace gputune
