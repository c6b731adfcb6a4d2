#pragma once

// Python's arithmetic on many values at once. Each of a batch's lanes is one evaluation of the expression.

#include "profiler/job/expression/expression.hpp"
#include "profiler/job/expression/syntax.hpp"

#include <array>

namespace gputune {

/// Small enough that the columns of a usual expression stay in the first-level cache.
constexpr std::size_t max_lanes = 512;

union Cell {
    std::int64_t integer = 0; ///< Also a token's number, which is 0 for the empty one.
    double real;
};

enum class CellKind : std::uint8_t { integer, real, token };

/// A value for each lane, all of one kind. The column does not own its cells.
struct Column {
    CellKind kind = CellKind::integer;
    Cell common;                 ///< The value of every lane, when there are no cells.
    const Cell* cells = nullptr; ///< The cells of inactive lanes are unspecified.

    static Column of(std::int64_t value) { return {CellKind::integer, {.integer = value}}; }
    static Column of(double value) { return {CellKind::real, {.real = value}}; }

    [[nodiscard]] bool uniform() const { return cells == nullptr; }
    [[nodiscard]] Cell at(std::size_t lane) const { return uniform() ? common : cells[lane]; }
    [[nodiscard]] Column lane(std::size_t lane) const { return {kind, at(lane)}; }
    [[nodiscard]] bool is_true(std::size_t lane) const {
        return kind == CellKind::real ? at(lane).real != 0 : at(lane).integer != 0;
    }
};

/// Room for one column, allocated when first needed.
class ColumnStorage {
public:
    Cell* cells() {
        cells_.resize(max_lanes);
        return cells_.data();
    }

private:
    std::vector<Cell> cells_;
};

using LaneMask = std::array<std::uint8_t, max_lanes>;

inline constexpr LaneMask every_lane = [] {
    LaneMask mask{};
    mask.fill(1);
    return mask;
}();

/// The lanes that reach some part of an expression; at least one does. A fault in any other lane is ignored, which is
/// how a condition guards a division or an index.
struct Lanes {
    std::size_t count = 1;
    const std::uint8_t* active = every_lane.data();
    /// While this stays the same, no lane becomes active.
    std::uint64_t id = 0;
    /// There is a single lane, and the consumer of a list accepts its items spread across lanes.
    bool may_spread = false;
};

// These throw ExpressionFault. Where lanes would differ in kind, integers become doubles; tokens mix with neither.

Column apply(Operation operation, const Column& operand, const Lanes& lanes, ColumnStorage& storage);
Column apply(Operation operation, const Column& left, const Column& right, const Lanes& lanes, ColumnStorage& storage);
/// `storage` may be that of either column.
Column select(const std::uint8_t* mask, const Column& set, const Column& clear, std::size_t count,
              ColumnStorage& storage);
/// Integers, from integers or whole doubles. `role` names the operand in a fault.
Column whole_numbers(const Column& column, std::string_view role, const Lanes& lanes, ColumnStorage& storage);
/// A negative index counts from the end.
Column gather(const ArrayView& array, std::string_view name, const Column& indices, const Lanes& lanes,
              ColumnStorage& storage);

} // namespace gputune
