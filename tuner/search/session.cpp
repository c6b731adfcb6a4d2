#include "tuner/search/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gputune::searching {

Session::Session(const Space& space, Evaluator& evaluator, const SearchProblem& problem, const SearchOptions& options,
                 const TrialListener& listener)
    : evaluator_(evaluator), options_(options), listener_(listener),
      observations_(space, std::max<std::size_t>(problem.devices, 1)), races_all_(problem.race_all) {
    if (problem.default_config) {
        baseline_ = observations_.entry_of(*problem.default_config);
    }
    if (problem.earlier_winner &&
        (space.holds(*problem.earlier_winner) || problem.earlier_winner == problem.default_config)) {
        incumbent_ = observations_.entry_of(*problem.earlier_winner);
    }
}

void Session::submit(std::size_t entry, Visit visit) {
    visit.config = observations_.entries()[entry].config;
    evaluator_.submit(std::move(visit));
    observations_.note_submitted(entry);
    ++pending_;
}

Outcome Session::collect() {
    Trial trial = evaluator_.next();
    --pending_;
    return enter(std::move(trial));
}

Outcome Session::reuse(const Trial& trial) {
    Outcome outcome = enter(trial);
    outcome.trial.reused = true;
    outcome.trial.launches = 0;
    outcome.trial.compile_ms = 0;
    return outcome;
}

Outcome Session::enter(Trial trial) {
    const auto sound = [](double value) { return std::isfinite(value) && value > 0; };
    if (trial.status == Status::ok && !(sound(trial.score) && sound(trial.time_ms))) {
        trial.status = Status::wrong;
        trial.reason = fmt::format("a time of {} ms and a score of {} are no measurement: both must be above zero",
                                   trial.time_ms, trial.score);
        trial.samples_ms.clear();
        trial.time_ms = 0;
        trial.score = 0;
    }
    const std::size_t entry = observations_.entry_of(trial.config);
    const bool first_visit = !observations_.entries()[entry].ended;
    observations_.record(entry, trial);
    // Among configurations with the same code, prefer the one that the user already runs.
    for (const std::optional<std::size_t>& known : {baseline_, incumbent_}) {
        if (known) {
            observations_.prefer(*known);
        }
    }
    return {std::move(trial), entry, first_visit};
}

void Session::cancel() {
    if (pending_ > 0) {
        evaluator_.cancel();
        observations_.forget_pending();
        pending_ = 0;
    }
}

void Session::announce(const Outcome& outcome, Phase phase, std::optional<std::size_t> leading_arm, double fraction) {
    if (!listener_) {
        return;
    }
    fraction_ = std::clamp(fraction, fraction_, 1.0);
    Progress progress{
        .phase = phase, .tried = observations_.ended().size(), .elapsed_ms = elapsed_ms(), .fraction = fraction_};
    if (leading_arm) {
        const Arm& arm = observations_.arms()[*leading_arm];
        progress.leader = observations_.entries()[arm.entry].config;
        progress.leader_time_ms = observations_.time_ms(*leading_arm);
    }
    listener_(outcome.trial, progress);
}

std::size_t Session::capacity() const {
    return std::max<std::size_t>(evaluator_.capacity(), 1);
}

double Session::remaining_ms() const {
    return options_.budget_ms.value_or(INFINITY) - elapsed_ms();
}

} // namespace gputune::searching
