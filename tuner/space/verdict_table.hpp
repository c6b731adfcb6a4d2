#pragma once

#include "profiler/job/expression/interpreter.hpp"
#include "tuner/space/space.hpp"

namespace gputune {

/// What a space is made from. The constraints see `fixed`, which includes each parameter that has only one value.
struct SpaceRules {
    std::vector<Parameter> parameters;
    Scope fixed;
};

struct Constraint {
    Expression expression;
    std::vector<std::size_t> parameters; ///< The multi-valued parameters that it names, in order.
};

/// One constraint's answer for each combination of its own parameters, worked out a batch at a time when first needed.
class VerdictTable {
public:
    /// Bits, to be joined by `|`. A fault is an error only in a row that nothing rejects, so that one constraint can
    /// guard another's division, whichever comes first.
    static constexpr std::uint8_t passes = 0;
    static constexpr std::uint8_t rejects = 1;
    static constexpr std::uint8_t faults = 2;

    /// If rows are queried `in_order`, the table evaluates ahead.
    VerdictTable(const SpaceRules& rules, const Constraint& constraint, bool in_order);

    /// A verdict for each value of its last parameter, given the row's values for the others. Adds its work to `tests`.
    const std::uint8_t* verdicts(RowView row, std::uint64_t& tests);

private:
    struct Axis {
        std::size_t parameter = 0;
        std::vector<Column> values;
        std::size_t stride = 0;
        std::vector<Cell> cells; ///< For an axis that changes within a block.
    };

    void evaluate_block(RowView row, std::uint8_t* block, std::uint64_t& tests);
    void evaluate_lanes(std::size_t first, std::size_t count, std::uint8_t* block, std::uint64_t& tests);

    Interpreter interpreter_;
    std::uint64_t cost_;
    /// The first `outer_` axes pick a block, which holds every combination of the rest.
    std::vector<Axis> axes_;
    std::size_t outer_ = 0;
    std::size_t block_size_ = 1;
    bool mixed_kinds_ = false;
    /// A table that is too large to keep holds only the block for `last_row_`.
    bool keeps_all_ = false;
    Row last_row_;
    std::vector<std::vector<std::uint8_t>> blocks_;
    std::vector<Column> inputs_;
};

} // namespace gputune
