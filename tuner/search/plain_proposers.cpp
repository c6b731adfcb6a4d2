#include "tuner/search/proposer.hpp"

namespace gputune::searching {
namespace {

class RandomProposer : public Proposer {
public:
    RandomProposer(const Space& space, std::uint64_t seed) : listed_(space.listed()), shuffle_(space, seed) {}

    std::optional<Row> propose(const Observations& observations) override {
        // A sampled space never ends, so it counts as exhausted once it gives only repeats.
        for (std::size_t repeats = 0; listed_ || repeats < 2048 + observations.entries().size(); ++repeats) {
            std::optional<Row> row = shuffle_.next();
            if (!row || !observations.holds(*row)) {
                return row;
            }
        }
        return std::nullopt;
    }

private:
    bool listed_;
    Shuffle shuffle_;
};

class OrderedProposer : public Proposer {
public:
    explicit OrderedProposer(const Space& space) : space_(space) {}

    std::optional<Row> propose(const Observations& observations) override {
        while (next_ < space_.size()) {
            const RowView view = space_.row(next_++);
            if (Row row(view.begin(), view.end()); !observations.holds(row)) {
                return row;
            }
        }
        return std::nullopt;
    }

private:
    const Space& space_;
    std::size_t next_ = 0;
};

} // namespace

std::unique_ptr<Proposer> random_proposer(const Space& space, std::uint64_t seed) {
    return std::make_unique<RandomProposer>(space, seed);
}

std::unique_ptr<Proposer> exhaustive_proposer(const Space& space, std::uint64_t seed) {
    return space.listed() ? std::make_unique<OrderedProposer>(space) : random_proposer(space, seed);
}

} // namespace gputune::searching
