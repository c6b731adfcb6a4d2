#pragma once

#include "tuner/space/verdict_table.hpp"

#include <deque>
#include <mutex>

namespace gputune {

/// Parameters that constraints tie together. A space is the product of its components, so each is solved alone.
/// Its functions read and write only its own parameters' places in a row.
class Component {
public:
    /// The valid combinations form a tree, with a level for each parameter.
    struct Branch {
        ValueIndex value = 0;
        std::uint32_t children_end = 0; ///< An index in the next level. Children start at the previous branch's end.
    };

    /// `parameters` are in order, and include all that the constraints name. `rules` must outlive this.
    Component(const SpaceRules& rules, std::vector<std::size_t> parameters, std::vector<Constraint> constraints,
              SpaceLimits limits);

    [[nodiscard]] const std::vector<std::size_t>& parameters() const { return parameters_; }
    /// If false, the tree holds only the first combinations, and `count` is an estimate.
    [[nodiscard]] bool complete() const { return complete_; }
    [[nodiscard]] double count() const { return count_; }
    [[nodiscard]] const std::vector<Branch>& level(std::size_t depth) const { return levels_[depth]; }

    [[nodiscard]] bool valid(RowView row) const;
    void write_first(Row& row) const;
    /// False if a bounded search found nothing.
    bool write_random(Row& row, std::mt19937_64& random) const;

private:
    using Tables = std::vector<std::vector<VerdictTable>>; ///< Indexed by the depth at which they apply.

    [[nodiscard]] Tables make_tables(bool in_order) const;
    /// Joins the verdicts of a level's tables, for each of its values.
    const std::uint8_t* verdicts_at(std::size_t depth, RowView row) const;
    void grow(std::size_t depth, Row& row, std::uint8_t verdict);
    void estimate();
    double descend(Row& row, std::mt19937_64& random) const;
    void write_leaf(std::size_t leaf, Row& row) const;
    void report_fault(RowView row) const;

    const SpaceRules& rules_;
    std::vector<std::size_t> parameters_;
    std::vector<Constraint> constraints_;
    SpaceLimits limits_;
    std::vector<std::vector<Branch>> levels_;
    bool complete_ = true;
    double count_ = 0;
    Row first_found_; ///< Found by a random descent.
    double weight_cap_ = 0;

    mutable std::mutex mutex_;
    mutable Tables tables_;
    mutable std::vector<std::vector<std::uint8_t>> joined_;
    mutable std::uint64_t tests_ = 0;
};

Config config_of(const std::vector<Parameter>& parameters, RowView row);

/// The `count` rows of the product of complete components, end to end, in lexicographic order. Their parameters may
/// interleave. A parameter that is in none of them has index 0.
std::vector<ValueIndex> list_rows(const std::deque<Component>& components, std::size_t width, std::size_t count);

} // namespace gputune
