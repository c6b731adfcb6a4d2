#pragma once

#include "tuner/search/resource_model.hpp"
#include "tuner/search/warm_start.hpp"

namespace gputune::searching {

/// Predicts the speed and the trial cost of untried rows from the trials so far. Rows have ids, so that each is encoded
/// only once.
class Surrogate {
public:
    using Id = std::uint32_t;

    Surrogate(const Space& space, const SearchProblem& problem, const SearchSettings& settings, std::size_t compilers);

    Id id_of(const Row& row);
    [[nodiscard]] const Row& row_of(Id id) const { return *rows_[id]; }
    [[nodiscard]] std::size_t size() const { return rows_.size(); }
    /// Frees the rows if they take too much memory. If it returns true, every Id is invalid.
    bool trim();

    void update(const Observations& observations);
    /// The acquisition value of each row: its upper confidence bound minus a cost penalty or, in the opening of a cold
    /// search, the logarithm of its expected improvement per cost.
    [[nodiscard]] std::vector<float> bounds(std::span<const Id> ids);
    /// The rows that worked, the fastest first, as of the last update.
    [[nodiscard]] const std::vector<Id>& ranking() const { return ranking_; }
    [[nodiscard]] const WarmStart& warm_start() const { return warm_start_; }

private:
    void encode_new_rows();
    [[nodiscard]] std::span<const float> point_of(Id id) const;
    /// The Gaussian process's input points, including the columns that change during the search.
    [[nodiscard]] std::vector<float> points_of(std::span<const Id> ids);
    void learn_resources(const Observations& observations);

    const SearchSettings& settings_;
    double exploration_;
    Encoder encoder_;
    WarmStart warm_start_;
    std::size_t width_; ///< A stored point has the encoder's columns, and one per history.
    GaussianProcess process_;
    ResourceModel resources_;

    RowMap<Id> ids_;
    std::vector<const Row*> rows_;
    std::vector<float> points_;
    std::vector<Id> entry_ids_; ///< One for each observation entry.
    std::vector<Id> ranking_;
    double best_score_ = 0; ///< On the Gaussian process's scale.
    std::size_t learned_ = 0;
    std::size_t fitted_ = 0;
};

} // namespace gputune::searching
