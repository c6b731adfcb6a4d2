#pragma once

#include "profiler/device/trial.hpp"
#include "tuner/search/proposer.hpp"
#include "tuner/search/session.hpp"
#include <limits>

namespace gputune::searching {

/// A smaller share than this does not count as a gain.
constexpr double least_gain = 0.01;

/// Ends a search that has gone long enough without a gain. It sees only the first visit of each configuration, so a
/// search that is resumed from its stored trials comes to the same answer at once.
class StopRule {
public:
    StopRule(double space_size, std::size_t compilers, double patience);

    void add(const Trial& first_visit);
    /// 1 or more when the search should stop.
    [[nodiscard]] double fraction() const;
    /// How many more trials without a gain would stop the search.
    [[nodiscard]] double trials_left() const;

private:
    [[nodiscard]] double allowance() const;

    double patience_;
    double best_ = std::numeric_limits<double>::infinity();
    double effort_ = 0;
    double effort_at_gain_ = 0;
};

/// The first part of a search. A new configuration gets few launches; those that may lead are visited again.
class Exploration {
public:
    Exploration(Session& session, const Space& space, SearchProblem problem, const SearchOptions& options,
                const SearchSettings& settings);

    StopReason run();
    [[nodiscard]] double choosing_ms() const { return choosing_ms_; }

private:
    void reuse_earlier();
    void take(const Outcome& outcome);
    /// Submits one visit, or says why there is none to submit.
    std::optional<StopReason> submit_next();
    void submit_first_visit(std::size_t entry);
    void submit_revisit(std::size_t arm, std::optional<std::size_t> device);
    std::optional<Row> propose();
    [[nodiscard]] std::optional<std::size_t> doubtful_arm() const;
    [[nodiscard]] std::size_t textbook_choice() const;
    [[nodiscard]] double launch_budget_ms() const;
    [[nodiscard]] bool stops_by_itself() const;
    [[nodiscard]] bool out_of_time() const;
    [[nodiscard]] double fraction() const;

    Session& session_;
    Observations& observations_;
    const Space& space_;
    SearchProblem problem_;
    const SearchOptions& options_;
    const SearchSettings& settings_;
    StopRule stop_rule_;
    std::unique_ptr<Proposer> proposer_; ///< Created on first use, so that a finished search fits no model.

    bool exhausted_ = false;
    bool scored_by_time_ = true;
    std::size_t first_visits_pending_ = 0;
    std::size_t calibrations_ = 0;
    std::optional<std::size_t> calibration_arm_;
    std::size_t next_histories_ = 8;
    std::size_t revisits_ = 0;
    std::size_t compiles_ = 0;
    double compile_ms_ = 0;
    double first_visits_ms_ = 0;
    double revisits_ms_ = 0;
    double choosing_ms_ = 0;
};

} // namespace gputune::searching
