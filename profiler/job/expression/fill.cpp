// Converts an expression's int64 and double results to buffer elements.

#include "profiler/base/error.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/process.hpp"
#include "profiler/job/expression/arithmetic.hpp"
#include "profiler/job/expression/interpreter.hpp"
#include "profiler/job/expression/narrow_float.hpp"

#include <utility>

namespace gputune {
namespace {

/// `read(lane)` is a double or an int64. False if one does not fit.
template <class Element, class Read>
bool store_integers(void* data, std::size_t count, Read read) {
    bool bad = false;
    for (std::size_t lane = 0; lane < count; ++lane) {
        const auto value = read(lane);
        std::int64_t whole = 0;
        if constexpr (std::is_integral_v<decltype(value)>) {
            whole = value;
        } else {
            whole = python::whole(value, bad);
        }
        bad |= !std::in_range<Element>(whole);
        static_cast<Element*>(data)[lane] = static_cast<Element>(whole);
    }
    return !bad;
}

template <class Read>
bool store_elements(void* data, Scalar type, std::size_t count, Read read) {
    const auto store_floats = [&](auto convert) {
        for (std::size_t lane = 0; lane < count; ++lane) {
            static_cast<decltype(convert(0))*>(data)[lane] = convert(static_cast<double>(read(lane)));
        }
        return true;
    };
    switch (type) {
    case Scalar::int8: return store_integers<std::int8_t>(data, count, read);
    case Scalar::int16: return store_integers<std::int16_t>(data, count, read);
    case Scalar::int32: return store_integers<std::int32_t>(data, count, read);
    case Scalar::int64: return store_integers<std::int64_t>(data, count, read);
    case Scalar::uint8: return store_integers<std::uint8_t>(data, count, read);
    case Scalar::uint16: return store_integers<std::uint16_t>(data, count, read);
    case Scalar::uint32: return store_integers<std::uint32_t>(data, count, read);
    case Scalar::uint64: return store_integers<std::uint64_t>(data, count, read);
    case Scalar::half: return store_floats([](double x) { return narrow_float<half_fraction>(x); });
    case Scalar::bfloat16: return store_floats([](double x) { return narrow_float<bfloat16_fraction>(x); });
    case Scalar::float32: return store_floats([](double x) { return static_cast<float>(x); });
    case Scalar::float64: break;
    }
    return store_floats([](double x) { return x; });
}

/// One thread's share of a fill.
class Filler {
public:
    Filler(const Expression& expression, const Scope& scope, Scalar type, std::span<std::byte> array)
        : expression_(expression), type_(type), array_(array),
          interpreter_(expression, scope, {"i"},
                       {static_cast<double>(array.size()) / static_cast<double>(size_of(type)),
                        expression_limits::fill_steps}) {}

    void fill(std::size_t first, std::size_t count) {
        try {
            store(first, count);
        } catch (const ExpressionFault& fault) {
            if (count == 1) {
                expression_.fail(fmt::format("at i={}, {}", first, fault.what()));
            }
            for (std::size_t index = first; index < first + count; ++index) {
                fill(index, 1);
            }
        }
    }

private:
    void store(std::size_t first, std::size_t count) {
        Column index = Column::of(static_cast<std::int64_t>(first));
        if (count > 1) {
            Cell* const cells = indices_.cells();
            for (std::size_t lane = 0; lane < count; ++lane) {
                cells[lane].integer = static_cast<std::int64_t>(first + lane);
            }
            index.cells = cells;
        }
        const Column result = interpreter_.evaluate({&index, 1}, count);
        const Cell* const cells = result.uniform() ? spread(result.common, count) : result.cells;
        void* const data = array_.data() + first * size_of(type_);
        const bool fits =
            result.kind == CellKind::real
                ? store_elements(data, type_, count, [=](std::size_t lane) { return cells[lane].real; })
                : store_elements(data, type_, count, [=](std::size_t lane) { return cells[lane].integer; });
        if (!fits || result.kind == CellKind::token) {
            throw ExpressionFault(fmt::format("the result is {}, which is not a value of {}",
                                              to_string(interpreter_.value_of(result.lane(0))), name_of(type_)));
        }
    }

    const Cell* spread(Cell common, std::size_t count) {
        std::fill_n(indices_.cells(), count, common);
        return indices_.cells();
    }

    const Expression& expression_;
    Scalar type_;
    std::span<std::byte> array_;
    Interpreter interpreter_;
    ColumnStorage indices_;
};

} // namespace

bool store_scalar(void* data, Scalar type, std::size_t index, double value) {
    return store_elements(static_cast<std::byte*>(data) + index * size_of(type), type, 1,
                          [=](std::size_t) { return value; });
}

bool store_scalar(void* data, Scalar type, std::size_t index, std::int64_t value) {
    return store_elements(static_cast<std::byte*>(data) + index * size_of(type), type, 1,
                          [=](std::size_t) { return value; });
}

void Expression::fill(const Scope& scope, Scalar type, std::span<std::byte> array) const {
    const std::size_t count = array.size() / size_of(type);
    const bool loops = std::ranges::any_of(syntax_->nodes, [](const Node& node) { return node.form == Form::fold; });
    // With few elements, it is faster to use the lanes for the terms of each element's sum.
    const std::size_t lanes = loops && count <= 32 ? 1 : max_lanes;
    const auto fill_piece = [&, filler = std::shared_ptr<Filler>()](std::size_t begin, std::size_t end) mutable {
        check_interrupt();
        if (!filler) {
            filler = std::make_shared<Filler>(*this, scope, type, array);
        }
        for (std::size_t first = begin; first < end; first += lanes) {
            filler->fill(first, std::min(lanes, end - first));
        }
    };
    for_each_piece(count, loops ? lanes : lanes * 256, fill_piece);
}

} // namespace gputune
