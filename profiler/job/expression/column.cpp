#include "profiler/job/expression/column.hpp"

#include "profiler/job/expression/arithmetic.hpp"

#include <fmt/core.h>

namespace gputune {
namespace {

using Integer = std::int64_t;

template <class T>
constexpr CellKind kind_of = std::is_same_v<T, double> ? CellKind::real : CellKind::integer;

template <class T>
T read(const Cell& cell) {
    if constexpr (std::is_same_v<T, double>) {
        return cell.real;
    } else {
        return cell.integer;
    }
}

/// Maps `function(lane, bad)`, which must be safe on any input, over the lanes. `describe(lane)` gives an error's text.
template <class Function, class Describe>
Column each_lane(bool uniform, const Lanes& lanes, ColumnStorage& storage, Function function, Describe describe) {
    bool bad = false;
    using Result = decltype(function(0, bad));
    Column result{.kind = kind_of<Result>};
    const std::size_t count = uniform ? 1 : lanes.count;
    Cell* const cells = uniform ? &result.common : storage.cells();
    for (std::size_t lane = 0; lane < count; ++lane) {
        if constexpr (std::is_same_v<Result, double>) {
            cells[lane].real = function(lane, bad);
        } else {
            cells[lane].integer = function(lane, bad);
        }
    }
    for (std::size_t lane = 0; bad && lane < count; ++lane) {
        bool this_one = false;
        function(lane, this_one);
        if (this_one && (uniform || lanes.active[lane] != 0)) {
            throw ExpressionFault(describe(lane));
        }
    }
    result.cells = uniform ? nullptr : cells;
    return result;
}

template <class T, class Function>
Column map_one(const Column& a, const Lanes& lanes, ColumnStorage& storage, const char* fault, Function function) {
    const Cell* const cells = a.uniform() ? &a.common : a.cells;
    return each_lane(
        a.uniform(), lanes, storage, [=](std::size_t lane, bool& bad) { return function(read<T>(cells[lane]), bad); },
        [=](std::size_t lane) { return fmt::format(fmt::runtime(fault), read<T>(cells[lane])); });
}

/// The operands of one binary operation, both of one kind.
struct Operands {
    const Column& left;
    const Column& right;
    const Lanes& lanes;
    ColumnStorage& storage;

    /// A separate loop for each combination of uniform operands, so that no loop has a branch or a stride.
    template <class T, auto Function>
    [[nodiscard]] Column map(const char* fault = "") const {
        const auto describe = [&](std::size_t lane) {
            return fmt::format(fmt::runtime(fault), read<T>(left.at(lane)), read<T>(right.at(lane)));
        };
        const Cell* const a = left.uniform() ? &left.common : left.cells;
        const Cell* const b = right.cells;
        if (right.uniform()) {
            return each_lane(
                left.uniform(), lanes, storage,
                [a, y = read<T>(right.common)](std::size_t at, bool& bad) { return Function(read<T>(a[at]), y, bad); },
                describe);
        }
        if (left.uniform()) {
            return each_lane(
                false, lanes, storage,
                [x = read<T>(*a), b](std::size_t at, bool& bad) { return Function(x, read<T>(b[at]), bad); }, describe);
        }
        return each_lane(
            false, lanes, storage,
            [a, b](std::size_t at, bool& bad) { return Function(read<T>(a[at]), read<T>(b[at]), bad); }, describe);
    }
};

template <class T>
Column apply_to_either_kind(Operation operation, const Operands& in) {
    using Rules = python::Arithmetic<T>;
    switch (operation) {
    case Operation::add: return in.map<T, Rules::add>("{} + {} does not fit in int64");
    case Operation::subtract: return in.map<T, Rules::subtract>("{} - {} does not fit in int64");
    case Operation::multiply: return in.map<T, Rules::multiply>("{} * {} does not fit in int64");
    case Operation::divide: return in.map<T, python::divide<T>>("{} / {} divides by zero");
    case Operation::floor_divide: return in.map<T, Rules::floor_divide>("{} // {} divides by zero, or overflows");
    case Operation::modulo: return in.map<T, Rules::modulo>("{} % {} divides by zero");
    case Operation::power: return in.map<T, Rules::power>("{} ** {} is too large, or not a real number");
    case Operation::min: return in.map<T, python::min<T>>();
    case Operation::max: return in.map<T, python::max<T>>();
    case Operation::equal: return in.map<T, python::compare<T, std::equal_to<>>>();
    case Operation::not_equal: return in.map<T, python::compare<T, std::not_equal_to<>>>();
    case Operation::less: return in.map<T, python::compare<T, std::less<>>>();
    case Operation::less_equal: return in.map<T, python::compare<T, std::less_equal<>>>();
    default: throw ExpressionFault("bit operators and gcd need integers, and `/` gives a float; write `//` or int()");
    }
}

Column apply_to_integers(Operation operation, const Operands& in) {
    // Index arithmetic mostly divides by a power of two, and a shift is many times quicker.
    const auto divisor = static_cast<std::uint64_t>(in.right.common.integer);
    if ((operation == Operation::floor_divide || operation == Operation::modulo) && in.right.uniform() &&
        in.right.common.integer > 0 && std::has_single_bit(divisor)) {
        const bool modulo = operation == Operation::modulo;
        const Column operand = Column::of(modulo ? in.right.common.integer - 1 : Integer{std::countr_zero(divisor)});
        return apply_to_integers(modulo ? Operation::bit_and : Operation::shift_right,
                                 {in.left, operand, in.lanes, in.storage});
    }
    switch (operation) {
    case Operation::bit_and: return in.map<Integer, python::bitwise<std::bit_and<>>>();
    case Operation::bit_or: return in.map<Integer, python::bitwise<std::bit_or<>>>();
    case Operation::bit_xor: return in.map<Integer, python::bitwise<std::bit_xor<>>>();
    case Operation::shift_left: return in.map<Integer, python::shift_left>("{} << {} is negative or too far");
    case Operation::shift_right: return in.map<Integer, python::shift_right>("{} >> {} is a negative shift");
    case Operation::gcd: return in.map<Integer, python::gcd>("gcd({}, {}) does not fit in int64");
    default: return apply_to_either_kind<Integer>(operation, in);
    }
}

/// Valid until the thread's next call with the same `side`.
Column as_real(const Column& column, std::size_t count, std::size_t side) {
    if (column.kind == CellKind::real) {
        return column;
    }
    if (column.uniform()) {
        return Column::of(static_cast<double>(column.common.integer));
    }
    thread_local std::array<ColumnStorage, 2> scratch;
    return map_one<Integer>(column, {count}, scratch.at(side), "",
                            [](Integer x, bool&) { return static_cast<double>(x); });
}

bool any_negative(const Column& integers, const Lanes& lanes) {
    for (std::size_t lane = 0; lane < lanes.count; ++lane) {
        if (lanes.active[lane] != 0 && integers.at(lane).integer < 0) {
            return true;
        }
    }
    return false;
}

[[noreturn]] void refuse_text() {
    throw ExpressionFault("text can only be compared with == and !=, or joined with +");
}

template <Scalar Type>
Column gather_as(const ArrayView& array, std::string_view name, const Column& indices, const Lanes& lanes,
                 ColumnStorage& storage) {
    using Result = std::conditional_t<is_floating(Type), double, Integer>;
    const Cell* const cells = indices.uniform() ? &indices.common : indices.cells;
    const auto wrapped = [cells, count = array.count](std::size_t lane) {
        return static_cast<std::size_t>(cells[lane].integer) + (cells[lane].integer < 0 ? count : 0);
    };
    const auto load = [wrapped, array](std::size_t lane, bool& bad) {
        const std::size_t index = wrapped(lane);
        if (index >= array.count) [[unlikely]] {
            bad = true;
            return Result{};
        }
        const auto value = load_scalar<Result>(array.data, Type, index);
        bad |= Type == Scalar::uint64 && value < 0;
        return value;
    };
    return each_lane(indices.uniform(), lanes, storage, load, [&](std::size_t lane) {
        return fmt::format("{}[{}] {}", name, cells[lane].integer,
                           wrapped(lane) < array.count ? "does not fit in int64"
                                                       : fmt::format("is outside its {} elements", array.count));
    });
}

} // namespace

Column apply(Operation operation, const Column& operand, const Lanes& lanes, ColumnStorage& storage) {
    if (operand.kind != CellKind::real && operation == Operation::to_bool) {
        return map_one<Integer>(operand, lanes, storage, "", [](Integer x, bool&) { return Integer{x != 0 ? 1 : 0}; });
    }
    if (operand.kind == CellKind::token) {
        refuse_text();
    }
    if (operand.kind == CellKind::integer && operation == Operation::abs) {
        return map_one<Integer>(operand, lanes, storage, "abs({}) does not fit in int64", [](Integer x, bool& bad) {
            return python::Arithmetic<Integer>::multiply(x, x < 0 ? -1 : 1, bad);
        });
    }
    if (operand.kind == CellKind::integer && operation >= Operation::trunc && operation <= Operation::round) {
        return operand;
    }
    const Column real = as_real(operand, lanes.count, 0);
    const auto map = [&](const char* fault, auto function) {
        return map_one<double>(real, lanes, storage, fault, function);
    };
    const auto total = [&](double (*function)(double)) {
        return map("", [=](double x, bool&) { return function(x); });
    };
    const auto rounded = [&](double (*function)(double)) {
        return map("{} does not fit in int64", [=](double x, bool& bad) { return python::whole(function(x), bad); });
    };
    const auto logarithm = [&](double (*function)(double)) {
        return map("{} has no logarithm", [=](double x, bool& bad) { return bad |= x <= 0, function(x); });
    };
    switch (operation) {
    case Operation::abs: return map("", [](double x, bool&) { return std::fabs(x); });
    case Operation::to_bool: return map("", [](double x, bool&) { return Integer{x != 0 ? 1 : 0}; });
    case Operation::trunc: return rounded(std::trunc);
    case Operation::ceil: return rounded(std::ceil);
    case Operation::floor: return rounded(std::floor);
    case Operation::round: return rounded(std::nearbyint);
    case Operation::sqrt:
        return map("{} has no square root", [](double x, bool& bad) { return bad |= x < 0, std::sqrt(x); });
    case Operation::exp: return total(std::exp);
    case Operation::log: return logarithm(std::log);
    case Operation::log2: return logarithm(std::log2);
    case Operation::log10: return logarithm(std::log10);
    case Operation::sin: return total(std::sin);
    case Operation::cos: return total(std::cos);
    case Operation::tan: return total(std::tan);
    case Operation::tanh: return total(std::tanh);
    case Operation::erf: return total(std::erf);
    default: return map("", [](double x, bool&) { return x; });
    }
}

Column apply(Operation operation, const Column& left, const Column& right, const Lanes& lanes, ColumnStorage& storage) {
    if (left.kind == CellKind::token || right.kind == CellKind::token) {
        if (operation != Operation::equal && operation != Operation::not_equal) {
            refuse_text();
        }
        return left.kind == right.kind ? apply_to_integers(operation, {left, right, lanes, storage})
                                       : Column::of(Integer{operation == Operation::not_equal ? 1 : 0});
    }
    if (left.kind == CellKind::integer && right.kind == CellKind::integer &&
        (operation != Operation::power || !any_negative(right, lanes))) {
        return apply_to_integers(operation, {left, right, lanes, storage});
    }
    const Column a = as_real(left, lanes.count, 0);
    const Column b = as_real(right, lanes.count, 1);
    if (a.uniform() && b.uniform() && (operation == Operation::min || operation == Operation::max)) {
        const bool second = operation == Operation::min ? b.common.real < a.common.real : b.common.real > a.common.real;
        return second ? right : left; // Keeps the operand's kind: max(2, 0.5) is an integer.
    }
    return apply_to_either_kind<double>(operation, {a, b, lanes, storage});
}

Column select(const std::uint8_t* mask, const Column& set, const Column& clear, std::size_t count,
              ColumnStorage& storage) {
    if (set.kind != clear.kind) {
        if (set.kind == CellKind::token || clear.kind == CellKind::token) {
            throw ExpressionFault("it mixes text with numbers");
        }
        return select(mask, as_real(set, count, 0), as_real(clear, count, 1), count, storage);
    }
    Cell* const cells = storage.cells();
    const Column a = set;
    const Column b = clear;
    for (std::size_t lane = 0; lane < count; ++lane) {
        // No branch: a mask that follows random data cannot be predicted.
        const auto keep = -static_cast<std::uint64_t>(mask[lane]);
        cells[lane] = std::bit_cast<Cell>((std::bit_cast<std::uint64_t>(a.at(lane)) & keep) |
                                          (std::bit_cast<std::uint64_t>(b.at(lane)) & ~keep));
    }
    return {.kind = a.kind, .cells = cells};
}

Column whole_numbers(const Column& column, std::string_view role, const Lanes& lanes, ColumnStorage& storage) {
    if (column.kind == CellKind::integer) {
        return column;
    }
    if (column.kind == CellKind::token) {
        throw ExpressionFault(fmt::format("{} is text, not a number", role));
    }
    return each_lane(
        column.uniform(), lanes, storage,
        [&](std::size_t lane, bool& bad) { return python::whole(column.at(lane).real, bad); },
        [&](std::size_t lane) {
            return fmt::format("{} is {}, not a whole number; write `//` to round down, or ceil() to round up", role,
                               column.at(lane).real);
        });
}

Column gather(const ArrayView& array, std::string_view name, const Column& indices, const Lanes& lanes,
              ColumnStorage& storage) {
    static constexpr auto by_type = []<std::size_t... Types>(std::index_sequence<Types...>) {
        return std::array{&gather_as<static_cast<Scalar>(Types)>...};
    }(std::make_index_sequence<static_cast<std::size_t>(Scalar::float64) + 1>());
    return by_type.at(static_cast<std::size_t>(array.type))(array, name, indices, lanes, storage);
}

} // namespace gputune
