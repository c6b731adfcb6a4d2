#include "tuner/search/race.hpp"

#include "profiler/base/statistics.hpp"
#include "tuner/bandit/bandit.hpp"
#include "tuner/search/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputune::searching {
namespace {

constexpr std::size_t most_finalists = 6;
constexpr std::size_t most_latecomers = 2;
constexpr std::size_t longest_ranking = 10;
/// One visit is one observation: launches within a visit agree better than visits do, and would claim too much.
constexpr int opening_rounds = 4;
constexpr int most_duels = 12;
/// Scores closer than this are a tie, however well they are measured.
constexpr double tolerance = 0.005;
constexpr Sampling race_sampling{.min_samples = 3, .max_samples = 16, .budget_ms = 10};
/// What a visit is taken to cost beyond its launches.
constexpr double visit_overhead_ms = 2;

double visit_ms(const Ledger& ledger, std::size_t arm) {
    const double time_ms = ledger.time_ms(arm);
    return visit_overhead_ms + std::clamp(race_sampling.budget_ms, (race_sampling.min_samples + 1) * time_ms,
                                          (race_sampling.max_samples + 1) * time_ms);
}

std::optional<std::size_t> arm_of(const Session& session, std::optional<std::size_t> entry) {
    return entry ? session.ledger().working_arm(*entry) : std::nullopt;
}

/// The leader, the default, the earlier winner, and the arms that may be as good as the leader.
std::vector<std::size_t> finalists_of(const Session& session) {
    const Ledger& ledger = session.ledger();
    std::vector<std::size_t> arms;
    const auto add = [&](std::optional<std::size_t> arm) {
        if (arm && std::ranges::find(arms, *arm) == arms.end()) {
            arms.push_back(*arm);
        }
    };
    add(ledger.leader());
    add(arm_of(session, session.baseline()));
    add(arm_of(session, session.incumbent()));
    const Estimate leader = ledger.estimate(arms.front());
    for (const std::size_t arm :
         std::span(ledger.contenders()).first(std::min(most_finalists, ledger.contenders().size()))) {
        const Estimate estimate = ledger.estimate(arm);
        if (estimate.value - leader.value < 0.03 + 3 * std::hypot(estimate.error, leader.error)) {
            add(arm);
        }
    }
    return arms;
}

/// One race among one set of finalists. A lane is a finalist's place in that set.
class Heat {
public:
    explicit Heat(Session& session)
        : session_(session), ledger_(session.ledger()), arms_(finalists_of(session)),
          readings_(arms_.size() + most_latecomers),
          bandit_(readings_.size(), {.noise_floor = 0.001, .forgiving = false}) {}

    /// False if the winner failed, and a new heat is needed.
    bool run() {
        std::vector<std::size_t> lanes(arms_.size());
        std::iota(lanes.begin(), lanes.end(), 0);
        run_rounds(lanes);
        while (const std::optional<std::size_t> arm = latecomer()) {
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
        SearchResult result{.best = standing(*winner_), .kept_earlier_winner = kept_};
        if (const std::optional<std::size_t> lane = lane_of(session_.baseline()); lane && timed(*lane)) {
            result.baseline = standing(*lane);
            result.baseline->config = ledger_.entries()[*session_.baseline()].config;
            result.speedup = lane == winner_ ? Interval{1, 1, 1} : ratio(*lane, *winner_);
        }
        for (std::size_t lane = 0; lane < arms_.size(); ++lane) {
            if (lane != winner_ && timed(lane)) {
                result.ranking.push_back(standing(lane));
                if (tied(lane, *winner_)) {
                    result.ties.push_back(result.ranking.back());
                }
            }
        }
        const double drift = drift_since_exploring();
        for (const std::size_t arm : ledger_.contenders()) {
            const std::size_t lane = std::ranges::find(arms_, arm) - arms_.begin();
            const Estimate estimate = ledger_.estimate(arm);
            // An arm that was not raced is listed only as a runner-up: nothing shows that it beats the winner.
            if ((lane == arms_.size() || !timed(lane)) && estimate.value + drift > bandit_.arms()[*winner_].mean) {
                const Interval time_ms = around(ledger_.time_ms(arm) * std::exp(drift), 2 * estimate.error);
                result.ranking.push_back(standing(arm, ledger_.arms()[arm].readings, estimate.value + drift, time_ms));
            }
        }
        std::ranges::stable_sort(result.ties, {}, &Standing::score);
        std::ranges::stable_sort(result.ranking, {}, &Standing::score);
        result.ranking.insert(result.ranking.begin(), *result.best);
        result.ranking.resize(std::min(result.ranking.size(), longest_ranking));
        return result;
    }

private:
    void run_rounds(std::vector<std::size_t> lanes) {
        while (explored_.size() < arms_.size()) {
            explored_.push_back(ledger_.estimate(arms_[explored_.size()]).value);
        }
        for (int round = 0; round < opening_rounds; ++round) {
            for (const std::size_t lane : lanes) {
                const bool needed = readings_[lane].empty() && (lane == 0 || lane == lane_of(session_.baseline()));
                if (needed || session_.remaining_ms() > 0) {
                    visit(lane, false);
                }
            }
            // Every other round runs backwards, so that a steady drift favours nobody.
            std::ranges::reverse(lanes);
        }
    }

    /// An arm that was left out, but looks faster than the best has now proved to be: the leader had been lucky.
    [[nodiscard]] std::optional<std::size_t> latecomer() const {
        const std::optional<std::size_t> best = bandit_.best();
        if (!best || arms_.size() == readings_.size() || session_.remaining_ms() <= 0) {
            return std::nullopt;
        }
        for (const std::size_t arm : ledger_.contenders()) {
            if (std::ranges::count(arms_, arm) == 0 &&
                ledger_.estimate(arm).value < bandit_.arms()[*best].mean - tolerance) {
                return arm;
            }
        }
        return std::nullopt;
    }

    void visit(std::size_t lane, bool verify) {
        const std::size_t arm = arms_[lane];
        if (ledger_.arms()[arm].failed) {
            return;
        }
        session_.submit(ledger_.arms()[arm].entry,
                        {.sampling = race_sampling, .verify_again = verify, .fresh = true, .device = 0});
        const Outcome outcome = session_.collect();
        if (outcome.trial.status == Status::ok) {
            readings_[lane].push_back(ledger_.arms()[arm].readings.back());
            bandit_.report(lane, outcome.trial.score);
        } else {
            bandit_.retire(lane);
            winner_.reset();
        }
        const std::optional<std::size_t> leading = winner_ ? winner_ : favourite();
        const double done = winner_ ? 1 : 1 - 1 / (1 + ++visits_ / (2.0 * arms_.size()));
        session_.announce(outcome, Phase::race, leading ? arms_[*leading] : ledger_.leader(),
                          1 - race_fraction * (1 - done));
    }

    /// How much slower the finalists are now than they were found to be, as a logarithm.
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

    [[nodiscard]] Standing standing(std::size_t lane) const {
        const ArmRecord& record = bandit_.arms()[lane];
        const Reading& latest = readings_[lane].back();
        const double time_ms = latest.time_ms * std::exp(record.mean - latest.value);
        return standing(arms_[lane], readings_[lane], record.mean, around(time_ms, margin_of(record, bandit_.noise())));
    }

    [[nodiscard]] Standing standing(std::size_t index, const std::vector<Reading>& readings, double value,
                                    Interval time_ms) const {
        const Arm& arm = ledger_.arms()[index];
        Standing standing{ledger_.entries()[arm.entry].config, time_ms, std::exp(value), 0, arm.steps};
        for (const Reading& reading : readings) {
            standing.samples += reading.samples;
        }
        return standing;
    }

    Session& session_;
    const Ledger& ledger_;
    std::vector<std::size_t> arms_;
    std::vector<std::vector<Reading>> readings_;
    std::vector<double> explored_; ///< Each lane's estimate before it was raced.
    Bandit bandit_;
    std::optional<std::size_t> winner_;
    bool kept_ = false;
    int visits_ = 0;
};

} // namespace

double expected_race_ms(const Session& session) {
    double round_ms = 0;
    for (const std::size_t arm : finalists_of(session)) {
        round_ms += visit_ms(session.ledger(), arm);
    }
    return (opening_rounds + 2) * round_ms;
}

SearchResult race(Session& session) {
    while (session.ledger().leader()) {
        if (Heat heat(session); heat.run()) {
            return heat.result();
        }
    }
    return {};
}

} // namespace gputune::searching
