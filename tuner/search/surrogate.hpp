#pragma once

#include "tuner/search/resource_model.hpp"
#include "tuner/search/warm_start.hpp"

namespace gputune::searching {

/// What the trials so far say about those to come: how fast each might be, and what it would cost to find out.
/// Rows are known by numbers, so that each is encoded once.
class Surrogate {
public:
    using Id = std::uint32_t;

    Surrogate(const Space& space, const SearchProblem& problem, const SearchSettings& settings, std::size_t compilers);

    Id id_of(const Row& row);
    [[nodiscard]] const Row& row_of(Id id) const { return *rows_[id]; }
    [[nodiscard]] std::size_t size() const { return rows_.size(); }
    /// Frees the rows, when they take too much memory. True if so: every Id is then void.
    bool trim();

    void update(const Observations& observations);
    /// How much each row is worth trying: its upper confidence bound less a charge for its cost, or in the opening of a
    /// cold search the logarithm of its expected gain for that cost.
    [[nodiscard]] std::vector<float> bounds(std::span<const Id> ids);
    /// The rows that worked, the fastest first, as of the last update.
    [[nodiscard]] const std::vector<Id>& ranking() const { return ranking_; }
    [[nodiscard]] const WarmStart& warm_start() const { return warm_start_; }

private:
    void encode_new_rows();
    [[nodiscard]] std::span<const float> point_of(Id id) const;
    /// As the process takes them, with the columns that change as the search goes on.
    [[nodiscard]] std::vector<float> points_of(std::span<const Id> ids);
    void learn_resources(const Observations& observations);

    const SearchSettings& settings_;
    double exploration_;
    Encoder encoder_;
    WarmStart warm_start_;
    std::size_t width_; ///< Of a stored point: the encoder's columns, and one for each history.
    GaussianProcess process_;
    ResourceModel resources_;

    RowMap<Id> ids_;
    std::vector<const Row*> rows_;
    std::vector<float> points_;
    std::vector<Id> entry_ids_; ///< For each of the observations's entries.
    std::vector<Id> ranking_;
    double best_score_ = 0; ///< As the process was given it.
    std::size_t learned_ = 0;
    std::size_t fitted_ = 0;
};

} // namespace gputune::searching
