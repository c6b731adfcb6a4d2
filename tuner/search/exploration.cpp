#include "tuner/search/exploration.hpp"

#include "profiler/base/statistics.hpp"
#include "tuner/search/race.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

constexpr double least_patience = 24;
/// Patience stops growing at this size: the trials needed grow with the number of parameters, not with the space.
constexpr double largest_size = 6400;

constexpr int most_probe_samples = 8;
constexpr int revisit_samples = 3;
/// Visits per device to measure its bias, enough to reject one outlier.
constexpr std::size_t calibration_rounds = 3;
constexpr std::size_t most_readings = 6;
/// The cap on revisits per configuration tried. Launch time is budgeted separately, but a revisit has a fixed cost too.
constexpr double most_revisits = 0.25;
/// An arm within this many standard errors of the leader may be the better one.
constexpr double doubt = 1;
/// No revisit is spent on telling apart scores that are known this well.
constexpr double least_error = 0.002;

/// Past this many trials a history counts for little.
constexpr std::size_t last_histories = 48;

} // namespace

StopRule::StopRule(double space_size, std::size_t compilers, double patience)
    // Parallel trials are cheap and cannot learn from each other, so a pool of compilers gets more of them.
    : patience_(std::max(patience * std::sqrt(std::min(space_size, largest_size)), least_patience) +
                3 * (static_cast<double>(compilers) - 1)) {}

void StopRule::add(const Trial& first_visit) {
    effort_ += first_visit.status == Status::limits ? 0.1 : 1;
    if (first_visit.status == Status::ok && first_visit.score < best_ * (1 - least_gain)) {
        best_ = first_visit.score;
        effort_at_gain_ = effort_;
    }
}

double StopRule::allowance() const {
    return effort_at_gain_ + (std::isfinite(best_) ? patience_ : 2 * patience_);
}

double StopRule::fraction() const {
    return effort_ / allowance();
}

double StopRule::trials_left() const {
    return allowance() - effort_;
}

Exploration::Exploration(Session& session, const Space& space, SearchProblem problem, const SearchOptions& options,
                         const SearchSettings& settings)
    : session_(session), observations_(session.observations()), space_(space), problem_(std::move(problem)),
      options_(options), settings_(settings), stop_rule_(space.count(), session.capacity(), settings.patience) {}

StopReason Exploration::run() {
    reuse_earlier();
    for (const std::optional<std::size_t> entry : {session_.baseline(), session_.incumbent()}) {
        if (entry && !observations_.entries()[*entry].ended && observations_.entries()[*entry].pending == 0) {
            submit_first_visit(*entry);
        }
    }
    while (true) {
        if (out_of_time()) {
            session_.cancel();
            return StopReason::budget;
        }
        std::optional<StopReason> idle;
        while (!idle && session_.pending() < session_.capacity()) {
            idle = submit_next();
        }
        // Wait for pending visits: if one of them is a gain, the search continues.
        if (session_.pending() == 0) {
            return *idle;
        }
        const Outcome outcome = session_.collect();
        first_visits_pending_ -= outcome.first_visit ? 1 : 0;
        take(outcome);
        session_.announce(outcome, Phase::explore, observations_.leader(), fraction());
    }
}

void Exploration::reuse_earlier() {
    for (const Trial& trial : problem_.earlier) {
        if (trial.config != problem_.default_config && !space_.holds(trial.config)) {
            continue;
        }
        const Outcome outcome = session_.reuse(trial);
        take(outcome);
        if (outcome.first_visit || outcome.trial.status != Status::ok) {
            session_.announce(outcome, Phase::reuse, observations_.leader(), fraction());
        }
    }
}

void Exploration::take(const Outcome& outcome) {
    const Trial& trial = outcome.trial;
    scored_by_time_ = scored_by_time_ && (trial.status != Status::ok || trial.score == trial.time_ms);
    if (!outcome.first_visit) {
        return;
    }
    stop_rule_.add(trial);
    const double compile_ms = observations_.entries()[outcome.entry].compile_ms;
    compiles_ += compile_ms > 0 ? 1 : 0;
    compile_ms_ += compile_ms;
    first_visits_ms_ += trial.compile_ms / session_.capacity() + trial.launches * trial.time_ms;
}

std::optional<StopReason> Exploration::submit_next() {
    if (problem_.devices > 1 && calibrations_ < calibration_rounds * problem_.devices && observations_.leader()) {
        if (!calibration_arm_ || observations_.arms()[*calibration_arm_].failed) {
            calibration_arm_ = observations_.leader();
        }
        submit_revisit(*calibration_arm_, calibrations_++ % problem_.devices);
        return std::nullopt;
    }
    if (options_.trials && observations_.entries().size() >= *options_.trials) {
        return observations_.entries().size() >= space_.count() ? StopReason::exhausted : StopReason::trials;
    }
    if (stops_by_itself() && stop_rule_.trials_left() <= first_visits_pending_) {
        return observations_.entries().size() >= space_.count() ? StopReason::exhausted : StopReason::converged;
    }
    if (const std::optional<std::size_t> arm = doubtful_arm()) {
        submit_revisit(*arm, std::nullopt);
        return std::nullopt;
    }
    if (const std::optional<Row> row = propose()) {
        submit_first_visit(observations_.entry_of(space_.config(*row)));
        return std::nullopt;
    }
    if (options_.strategy == Strategy::ucb1 && observations_.leader() && revisits_ < observations_.arms().size()) {
        submit_revisit(textbook_choice(), std::nullopt);
        return std::nullopt;
    }
    return StopReason::exhausted;
}

std::optional<Row> Exploration::propose() {
    if (exhausted_) {
        return std::nullopt;
    }
    const Stopwatch stopwatch;
    if (problem_.more_histories && options_.strategy == Strategy::ucb &&
        observations_.ended().size() >= next_histories_ && next_histories_ <= last_histories) {
        next_histories_ = 2 * observations_.ended().size();
        proposer_.reset();
        problem_.histories = problem_.more_histories();
    }
    if (!proposer_) {
        proposer_ = options_.strategy == Strategy::ucb
                        ? model_proposer(space_, problem_, settings_, session_.capacity(), options_.seed)
                    : options_.strategy == Strategy::exhaustive ? exhaustive_proposer(space_, options_.seed)
                                                                : random_proposer(space_, options_.seed);
    }
    std::optional<Row> row = proposer_->propose(observations_);
    choosing_ms_ += stopwatch.elapsed_ms();
    exhausted_ = !row;
    return row;
}

double Exploration::launch_budget_ms() const {
    const double compile_ms = compiles_ > 0 ? compile_ms_ / compiles_ / session_.capacity() : 0;
    return std::max(settings_.probe_share * compile_ms, 2.0);
}

void Exploration::submit_first_visit(std::size_t entry) {
    // An exhaustive search should give a good time for every configuration, and not only the winner.
    Sampling sampling{.min_samples = options_.strategy == Strategy::exhaustive ? revisit_samples
                                     : problem_.disturbed                      ? 2
                                                                               : 1,
                      .max_samples = most_probe_samples,
                      .budget_ms = launch_budget_ms()};
    if (const std::optional<std::size_t> leader = observations_.leader(); leader && scored_by_time_) {
        sampling.cutoff_ms = 1.2 * observations_.time_ms(*leader);
    }
    session_.submit(entry, {.sampling = sampling});
    ++first_visits_pending_;
}

void Exploration::submit_revisit(std::size_t arm, std::optional<std::size_t> device) {
    const Sampling sampling{
        .min_samples = revisit_samples, .max_samples = 2 * most_probe_samples, .budget_ms = launch_budget_ms()};
    session_.submit(observations_.arms()[arm].entry, {.sampling = sampling, .fresh = true, .device = device});
    ++revisits_;
    revisits_ms_ += (revisit_samples + 1) * observations_.time_ms(arm);
}

std::optional<std::size_t> Exploration::doubtful_arm() const {
    const std::vector<std::size_t>& contenders = observations_.contenders();
    if (contenders.size() < 2 || options_.strategy == Strategy::ucb1 ||
        revisits_ + 1 > most_revisits * observations_.ended().size() ||
        revisits_ms_ + revisit_samples * observations_.time_ms(contenders[0]) >
            settings_.confirm_share * first_visits_ms_) {
        return std::nullopt;
    }
    const Estimate leader = observations_.estimate(contenders[0]);
    std::optional<std::size_t> chosen;
    double lowest = leader.value;
    for (const std::size_t rival : std::span(contenders).subspan(1)) {
        const Estimate estimate = observations_.estimate(rival);
        const double bound = estimate.value - doubt * std::hypot(estimate.error, leader.error);
        // Measure whichever of the two has the larger standard error.
        const std::size_t index = estimate.error > leader.error ? rival : contenders[0];
        const Arm& arm = observations_.arms()[index];
        if (bound < lowest && std::max(estimate.error, leader.error) > least_error &&
            arm.readings.size() < most_readings && observations_.entries()[arm.entry].pending == 0) {
            lowest = bound;
            chosen = index;
        }
    }
    return chosen;
}

std::size_t Exploration::textbook_choice() const {
    std::size_t chosen = *observations_.leader();
    const double best = observations_.estimate(chosen).value;
    const double pulls = observations_.ended().size() + revisits_;
    double highest = 0;
    for (std::size_t index = 0; index < observations_.arms().size(); ++index) {
        const Arm& arm = observations_.arms()[index];
        if (!arm.failed) {
            const double count = arm.readings.size() + observations_.entries()[arm.entry].pending;
            const double bound =
                std::exp(best - observations_.estimate(index).value) + std::sqrt(2 * std::log(pulls) / count);
            chosen = bound > highest ? index : chosen;
            highest = std::max(highest, bound);
        }
    }
    return chosen;
}

bool Exploration::stops_by_itself() const {
    return options_.strategy == Strategy::ucb && !options_.trials && !options_.budget_ms;
}

bool Exploration::out_of_time() const {
    if (!options_.budget_ms || observations_.ended().empty()) {
        return false;
    }
    // Always wait for the default's visit, however short the budget: the speed-up needs it.
    if (session_.baseline() && !observations_.entries()[*session_.baseline()].ended) {
        return false;
    }
    const double reserve_ms =
        observations_.leader() ? std::min(expected_race_ms(session_), 0.2 * *options_.budget_ms) : 0;
    return session_.remaining_ms() <= reserve_ms;
}

double Exploration::fraction() const {
    const auto tried = static_cast<double>(observations_.ended().size());
    const double done = std::max({tried / space_.count(), options_.trials ? tried / *options_.trials : 0,
                                  options_.budget_ms ? session_.elapsed_ms() / *options_.budget_ms : 0,
                                  stops_by_itself() ? stop_rule_.fraction() : 0});
    return (1 - race_fraction) * std::min(done, 1.0);
}

} // namespace gputune::searching
