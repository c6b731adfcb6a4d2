#include "tuner/search/race.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace gputune::searching {
namespace {

/// The squared standard error of an arm's mean.
struct MeanVariance {
    double value = 0;
    double degrees = 0;
};

MeanVariance variance_of(const ArmRecord& arm, double noise) {
    const auto count = static_cast<double>(arm.count);
    // Two visits alone would give an interval of 13 standard errors, so the pooled noise counts as one more.
    const double borrowed = count < 3 ? 1 : 0;
    const double degrees = count - 1 + borrowed;
    return {(arm.squares + borrowed * noise * noise) / degrees / count + 1e-12, std::max(degrees, 2.0)};
}

double margin_for(MeanVariance variance) {
    return boost::math::quantile(boost::math::students_t(variance.degrees), 0.975) * std::sqrt(variance.value);
}

constexpr std::size_t most_finalists = 6;
constexpr std::size_t most_unraced_rivals = 2;
constexpr std::size_t longest_ranking = 10;
/// One visit is one observation: launches within a visit are correlated, and would overstate the confidence.
constexpr int opening_rounds = 4;
constexpr int most_duels = 12;
/// Scores closer than this are a tie, however well they are measured.
constexpr double tolerance = 0.005;
constexpr Sampling race_sampling{.min_samples = 3, .max_samples = 16, .budget_ms = 10};
/// The assumed cost of a visit beyond its launches.
constexpr double visit_overhead_ms = 2;

double visit_ms(const Observations& observations, std::size_t arm) {
    const double time_ms = observations.time_ms(arm);
    return visit_overhead_ms + std::clamp(race_sampling.budget_ms, (race_sampling.min_samples + 1) * time_ms,
                                          (race_sampling.max_samples + 1) * time_ms);
}

std::optional<std::size_t> arm_of(const Session& session, std::optional<std::size_t> entry) {
    return entry ? session.observations().working_arm(*entry) : std::nullopt;
}

/// The leader, the default, the earlier winner, and the arms that may be as good as the leader.
std::vector<std::size_t> finalists_of(const Session& session) {
    const Observations& observations = session.observations();
    std::vector<std::size_t> arms;
    const auto add = [&](std::optional<std::size_t> arm) {
        if (arm && std::ranges::find(arms, *arm) == arms.end()) {
            arms.push_back(*arm);
        }
    };
    add(observations.leader());
    add(arm_of(session, session.baseline()));
    add(arm_of(session, session.incumbent()));
    for (std::size_t entry = 0; session.races_all() && entry < observations.entries().size(); ++entry) {
        add(arm_of(session, entry));
    }
    const Estimate leader = observations.estimate(arms.front());
    for (const std::size_t arm :
         std::span(observations.contenders()).first(std::min(most_finalists, observations.contenders().size()))) {
        const Estimate estimate = observations.estimate(arm);
        if (estimate.value - leader.value < 0.03 + 3 * std::hypot(estimate.error, leader.error)) {
            add(arm);
        }
    }
    return arms;
}

/// One race among one set of finalists. A lane is a finalist's place in that set.
class Race {
public:
    explicit Race(Session& session)
        : session_(session), observations_(session.observations()), arms_(finalists_of(session)),
          readings_(arms_.size() + most_unraced_rivals),
          bandit_(readings_.size(), {.noise_floor = 0.001, .robust = false}) {}

    /// Returns false if the winner failed, and the race must be run again.
    bool run() {
        std::vector<std::size_t> lanes(arms_.size());
        std::iota(lanes.begin(), lanes.end(), 0);
        run_rounds(lanes);
        while (const std::optional<std::size_t> arm = unraced_rival()) {
            lanes = {arms_.size(), *bandit_.best()};
            arms_.push_back(*arm);
            if (const std::optional<std::size_t> baseline = lane_of(session_.baseline());
                baseline && baseline != lanes[1]) {
                lanes.push_back(*baseline);
            }
            run_rounds(lanes);
        }
        for (int duel = 0; duel < most_duels && session_.remaining_ms() > 0; ++duel) {
            const std::optional<std::size_t> challenger = bandit_.challenger(tolerance);
            if (!challenger) {
                break;
            }
            const std::size_t leader = *bandit_.best();
            visit(*challenger, false);
            visit(leader, false);
        }
        winner_ = favourite();
        if (!winner_) {
            return false;
        }
        kept_ = winner_ != bandit_.best();
        visit(*winner_, true);
        return winner_.has_value();
    }

    [[nodiscard]] SearchResult result() const {
        SearchResult result{.best = Winner{candidate(*winner_)}, .kept_earlier_winner = kept_};
        if (const std::optional<std::size_t> baseline = session_.baseline()) {
            result.best->default_config = observations_.entries()[*baseline].config;
        }
        if (const std::optional<std::size_t> lane = lane_of(session_.baseline()); lane && timed(*lane)) {
            result.baseline = candidate(*lane);
            result.baseline->config = *result.best->default_config;
            result.best->default_ms = result.baseline->time_ms.value;
        }
        for (std::size_t lane = 0; lane < arms_.size(); ++lane) {
            if (lane != winner_ && timed(lane)) {
                result.ranking.push_back(candidate(lane));
                if (tied(lane, *winner_)) {
                    result.best->ties.push_back(result.ranking.back());
                }
            }
        }
        const std::size_t raced = result.ranking.size() + 1;
        const double drift = drift_since_exploring();
        for (const std::size_t arm : observations_.contenders()) {
            const std::size_t lane = std::ranges::find(arms_, arm) - arms_.begin();
            const Estimate estimate = observations_.estimate(arm);
            // An arm that was not raced is listed only as a runner-up: nothing shows that it beats the winner.
            if ((lane == arms_.size() || !timed(lane)) && estimate.value + drift > bandit_.arms()[*winner_].mean) {
                const Interval time_ms = around(observations_.time_ms(arm) * std::exp(drift), 2 * estimate.error);
                result.ranking.push_back(
                    candidate(arm, observations_.arms()[arm].readings, estimate.value + drift, time_ms));
            }
        }
        std::ranges::stable_sort(result.best->ties, {}, &Candidate::score);
        std::ranges::stable_sort(result.ranking, {}, &Candidate::score);
        result.ranking.insert(result.ranking.begin(), *result.best);
        result.ranking.resize(std::min(result.ranking.size(), session_.races_all() ? raced : longest_ranking));
        return result;
    }

private:
    void run_rounds(std::vector<std::size_t> lanes) {
        while (explored_.size() < arms_.size()) {
            explored_.push_back(observations_.estimate(arms_[explored_.size()]).value);
        }
        for (int round = 0; round < opening_rounds; ++round) {
            for (const std::size_t lane : lanes) {
                const bool needed = readings_[lane].empty() && (lane == 0 || lane == lane_of(session_.baseline()));
                if (needed || session_.remaining_ms() > 0) {
                    visit(lane, false);
                }
            }
            // Every other round runs backwards, to cancel a steady drift.
            std::ranges::reverse(lanes);
        }
    }

    /// An unraced arm that looks faster than the best finalist's raced time, which means that the leader was lucky.
    [[nodiscard]] std::optional<std::size_t> unraced_rival() const {
        const std::optional<std::size_t> best = bandit_.best();
        if (!best || arms_.size() == readings_.size() || session_.remaining_ms() <= 0) {
            return std::nullopt;
        }
        for (const std::size_t arm : observations_.contenders()) {
            if (std::ranges::count(arms_, arm) == 0 &&
                observations_.estimate(arm).value < bandit_.arms()[*best].mean - tolerance) {
                return arm;
            }
        }
        return std::nullopt;
    }

    void visit(std::size_t lane, bool verify) {
        const std::size_t arm = arms_[lane];
        if (observations_.arms()[arm].failed) {
            return;
        }
        session_.submit(observations_.arms()[arm].entry,
                        {.sampling = race_sampling, .verify_again = verify, .fresh = true, .device = 0});
        const Outcome outcome = session_.collect();
        if (outcome.trial.status == Status::ok) {
            readings_[lane].push_back(observations_.arms()[arm].readings.back());
            bandit_.report(lane, outcome.trial.score);
        } else {
            bandit_.retire(lane);
            winner_.reset();
        }
        const std::optional<std::size_t> leading = winner_ ? winner_ : favourite();
        const double done = winner_ ? 1 : 1 - 1 / (1 + ++visits_ / (2.0 * arms_.size()));
        session_.announce(outcome, Phase::race, leading ? arms_[*leading] : observations_.leader(),
                          1 - race_fraction * (1 - done));
    }

    /// The log ratio of the finalists' raced times to their times during exploration.
    [[nodiscard]] double drift_since_exploring() const {
        std::vector<double> changes;
        for (std::size_t lane = 0; lane < arms_.size(); ++lane) {
            if (timed(lane)) {
                changes.push_back(bandit_.arms()[lane].mean - explored_[lane]);
            }
        }
        return median(changes);
    }

    [[nodiscard]] std::optional<std::size_t> favourite() const {
        const std::optional<std::size_t> best = bandit_.best();
        const std::optional<std::size_t> incumbent = lane_of(session_.incumbent());
        return best && incumbent && timed(*incumbent) && tied(*incumbent, *best) ? incumbent : best;
    }

    [[nodiscard]] std::optional<std::size_t> lane_of(std::optional<std::size_t> entry) const {
        const auto place = std::ranges::find(arms_, arm_of(session_, entry));
        return place == arms_.end() ? std::nullopt : std::optional<std::size_t>(place - arms_.begin());
    }

    [[nodiscard]] bool timed(std::size_t lane) const {
        return !readings_[lane].empty() && !bandit_.arms()[lane].retired;
    }

    [[nodiscard]] Interval ratio(std::size_t lane, std::size_t other) const {
        return ratio_interval(bandit_.arms()[lane], bandit_.arms()[other], bandit_.noise());
    }

    [[nodiscard]] bool tied(std::size_t lane, std::size_t faster) const {
        const Interval slowdown = ratio(lane, faster);
        return slowdown.low <= 1 || slowdown.value <= 1 + tolerance;
    }

    [[nodiscard]] Candidate candidate(std::size_t lane) const {
        const ArmRecord& record = bandit_.arms()[lane];
        const Reading& latest = readings_[lane].back();
        const double time_ms = latest.time_ms * std::exp(record.mean - latest.value);
        Candidate raced =
            candidate(arms_[lane], readings_[lane], record.mean, around(time_ms, margin_of(record, bandit_.noise())));
        if (const std::optional<std::size_t> baseline = lane_of(session_.baseline()); baseline && timed(*baseline)) {
            raced.speedup = lane == baseline ? Interval{1, 1, 1} : ratio(*baseline, lane);
        }
        return raced;
    }

    [[nodiscard]] Candidate candidate(std::size_t index, const std::vector<Reading>& readings, double value,
                                      Interval time_ms) const {
        const Arm& arm = observations_.arms()[index];
        Candidate candidate{observations_.entries()[arm.entry].config, time_ms, std::exp(value), 0, arm.steps};
        for (const Reading& reading : readings) {
            candidate.samples += reading.samples;
        }
        return candidate;
    }

    Session& session_;
    const Observations& observations_;
    std::vector<std::size_t> arms_;
    std::vector<std::vector<Reading>> readings_;
    std::vector<double> explored_; ///< Each lane's estimate before it was raced.
    Bandit bandit_;
    std::optional<std::size_t> winner_;
    bool kept_ = false;
    int visits_ = 0;
};

} // namespace

Interval around(double value, double margin) {
    return {value, value * std::exp(-margin), value * std::exp(margin)};
}

double margin_of(const ArmRecord& arm, double noise) {
    return margin_for(variance_of(arm, noise));
}

Interval ratio_interval(const ArmRecord& first, const ArmRecord& second, double noise) {
    const MeanVariance one = variance_of(first, noise);
    const MeanVariance other = variance_of(second, noise);
    const double sum = one.value + other.value;
    const double degrees =
        sum * sum / (one.value * one.value / one.degrees + other.value * other.value / other.degrees);
    return around(std::exp(first.mean - second.mean), margin_for({sum, degrees}));
}

double expected_race_ms(const Session& session) {
    double round_ms = 0;
    for (const std::size_t arm : finalists_of(session)) {
        round_ms += visit_ms(session.observations(), arm);
    }
    return (opening_rounds + 2) * round_ms;
}

SearchResult race(Session& session) {
    while (session.observations().leader()) {
        if (Race attempt(session); attempt.run()) {
            return attempt.result();
        }
    }
    return {};
}

} // namespace gputune::searching
