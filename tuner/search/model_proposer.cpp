// The bound is maximised by hill climbing from a pool of promising rows, and never evaluated on the whole space. A step
// therefore costs the same in a space of a thousand rows as in one too large to list.

#include "tuner/search/exploration.hpp"
#include "tuner/search/proposer.hpp"
#include "tuner/search/surrogate.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gputune::searching {
namespace {

constexpr std::size_t random_rows = 96;      ///< Drawn for each step.
constexpr std::size_t reservoir_rows = 8192; ///< Past this many rows, resample from those seen.
constexpr std::size_t kept_rows = 64;        ///< The runners-up of the last step.
constexpr std::size_t searched_leaders = 2;  ///< Their neighbours are always in the pool.
constexpr std::size_t climbers = 2;
constexpr int climbs = 4;
constexpr std::size_t starting_rows = 32;
constexpr std::size_t favourite_spacing = 8;

int steps_between(const Row& one, const Row& other) {
    return std::transform_reduce(one.begin(), one.end(), other.begin(), 0, std::plus{},
                                 [](int left, int right) { return std::abs(left - right); });
}

class ModelProposer : public Proposer {
public:
    ModelProposer(const Space& space, const SearchProblem& problem, const SearchSettings& settings,
                  std::size_t compilers, std::uint64_t seed)
        : space_(space), settings_(settings), surrogate_(space, problem, settings, compilers), random_(seed),
          shuffle_(space, random_()), fallback_(random_proposer(space, random_())) {}

    std::optional<Row> propose(const Observations& observations) override {
        if (std::optional<Row> row = due_favourite(observations)) {
            return row;
        }
        begin_step(observations);
        if (observations.entries().empty() && surrogate_.warm_start().size() == 0) {
            // With no data the bound is highest in a corner. The best of a few random rows is a sounder start.
            offer(draw(starting_rows));
            score_offers();
            return surrogate_.row_of(pool_.front().id);
        }
        if (const std::optional<Id> id = step_beside_leader(observations)) {
            return surrogate_.row_of(*id);
        }
        offer(kept_);
        offer(draw(random_rows));
        for (std::size_t place = 0; place < std::min(searched_leaders, surrogate_.ranking().size()); ++place) {
            offer(neighbours_of(surrogate_.ranking()[place]));
        }
        score_offers();
        climb();
        if (pool_.empty()) {
            return fallback_->propose(observations);
        }
        kept_.clear();
        for (const Candidate& candidate : pool_) {
            kept_.push_back(candidate.id);
        }
        return surrogate_.row_of(pool_.front().id);
    }

private:
    using Id = Surrogate::Id;

    struct Candidate {
        float bound = 0;
        Id id = 0;
        bool resolve_dot_dot = false;
    };

    static constexpr std::size_t taken = ~std::size_t{0};

    /// A history's winner is always tried, but after some of the model's own proposals, which gives better results.
    [[nodiscard]] std::optional<Row> due_favourite(const Observations& observations) const {
        const WarmStart& warm_start = surrogate_.warm_start();
        std::size_t due = warm_start.size() == 0 ? 0 : favourite_spacing;
        for (const Row& row : warm_start.history_winners()) {
            if (observations.entries().size() >= due && !observations.holds(row)) {
                return row;
            }
            due += favourite_spacing;
        }
        return std::nullopt;
    }

    /// With many parameters there is always an unexplored corner, so the bound alone might never try a small change
    /// that the model has smoothed over. Tries adjacent values first, then other changes of one parameter.
    std::optional<Id> step_beside_leader(const Observations& observations) {
        const std::optional<std::size_t> leader = observations.leader();
        if (!leader) {
            return std::nullopt;
        }
        // The anchor stays fixed while near-equal arms swap the lead, so that all its neighbours get tried.
        if (!anchor_ || observations.arms()[*anchor_].failed ||
            observations.estimate(*leader).value < observations.estimate(*anchor_).value - least_gain) {
            anchor_ = leader;
            anchored_at_ = step_;
        }
        const std::optional<Row>& centre = observations.entries()[observations.arms()[*anchor_].entry].row;
        if (!centre || step_ - anchored_at_ < settings_.stall || step_ % 2 == 0) {
            return std::nullopt;
        }
        const std::vector<Id>& all = neighbours_of(surrogate_.id_of(*centre));
        std::vector<Id> adjacent;
        std::ranges::copy_if(all, std::back_inserter(adjacent),
                             [&](Id id) { return steps_between(*centre, surrogate_.row_of(id)) == 1; });
        offer(adjacent);
        if (offers_.empty()) {
            offer(all);
        }
        score_offers();
        return pool_.empty() ? std::nullopt : std::optional(pool_.front().id);
    }

    void begin_step(const Observations& observations) {
        if (surrogate_.trim()) {
            kept_.clear();
            reservoir_.clear();
            neighbours_.clear();
            offered_in_.clear();
            marked_ = 0;
        }
        surrogate_.update(observations);
        for (; marked_ < observations.entries().size(); ++marked_) {
            if (const std::optional<Row>& row = observations.entries()[marked_].row) {
                offered_in(surrogate_.id_of(*row)) = taken;
            }
        }
        ++step_;
        pool_.clear();
    }

    std::size_t& offered_in(Id id) {
        offered_in_.resize(surrogate_.size());
        return offered_in_[id];
    }

    std::vector<Id> draw(std::size_t count) {
        std::vector<Id> drawn;
        while (drawn.size() < count) {
            if (const std::optional<Row> row = reservoir_.size() < reservoir_rows ? shuffle_.next() : std::nullopt) {
                drawn.push_back(reservoir_.emplace_back(surrogate_.id_of(*row)));
            } else if (reservoir_.size() > random_rows) {
                drawn.push_back(reservoir_[random_() % reservoir_.size()]);
            } else {
                return reservoir_;
            }
        }
        return drawn;
    }

    const std::vector<Id>& neighbours_of(Id id) {
        const auto [place, added] = neighbours_.try_emplace(id);
        if (added) {
            for (const Row& row : neighbours(space_, surrogate_.row_of(id), random_)) {
                place->second.push_back(surrogate_.id_of(row));
            }
        }
        return place->second;
    }

    void offer(const std::vector<Id>& ids) {
        for (const Id id : ids) {
            if (std::size_t& step = offered_in(id); step < step_) {
                step = step_;
                offers_.push_back(id);
            }
        }
    }

    /// Moves the offers into the pool, which keeps only its best, in order.
    void score_offers() {
        if (offers_.empty()) {
            return;
        }
        const std::vector<float> bounds = surrogate_.bounds(offers_);
        for (std::size_t index = 0; index < offers_.size(); ++index) {
            pool_.push_back({bounds[index], offers_[index]});
        }
        offers_.clear();
        const std::size_t kept = std::min(pool_.size(), kept_rows);
        std::ranges::partial_sort(pool_, pool_.begin() + static_cast<std::ptrdiff_t>(kept), std::greater{},
                                  &Candidate::bound);
        pool_.resize(kept);
    }

    void climb() {
        for (int round = 0; round < climbs; ++round) {
            for (Candidate& candidate : std::span(pool_).first(std::min(climbers, pool_.size()))) {
                if (!std::exchange(candidate.resolve_dot_dot, true)) {
                    offer(neighbours_of(candidate.id));
                }
            }
            score_offers();
        }
    }

    const Space& space_;
    const SearchSettings& settings_;
    Surrogate surrogate_;
    Random random_;
    Shuffle shuffle_;
    std::unique_ptr<Proposer> fallback_;

    std::vector<Id> reservoir_;
    std::vector<Id> kept_;
    std::unordered_map<Id, std::vector<Id>> neighbours_;
    std::vector<std::size_t> offered_in_; ///< For each row, the last step that had it in the pool, or `taken`.
    std::size_t marked_ = 0;              ///< How many observation entries are marked as taken.
    std::size_t step_ = 0;
    std::optional<std::size_t> anchor_; ///< The arm of the last clear gain.
    std::size_t anchored_at_ = 0;
    std::vector<Id> offers_;
    std::vector<Candidate> pool_;
};

} // namespace

std::unique_ptr<Proposer> model_proposer(const Space& space, const SearchProblem& problem,
                                         const SearchSettings& settings, std::size_t compilers, std::uint64_t seed) {
    if (space.count() <= 2) {
        return exhaustive_proposer(space, seed);
    }
    return std::make_unique<ModelProposer>(space, problem, settings, compilers, seed);
}

} // namespace gputune::searching
