// From an expression's int64 and double to the elements of a buffer.

#include "profiler/base/error.hpp"
#include "profiler/base/interrupt.hpp"
#include "profiler/job/expression/arithmetic.hpp"
#include "profiler/job/expression/interpreter.hpp"

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

namespace gputune {
namespace {

/// Rounds to the nearest 16-bit float with this many fraction bits. Going by way of `float` would round twice.
template <int Fraction>
std::uint16_t narrow_float(double value) {
    constexpr int bias = (1 << (14 - Fraction)) - 1;
    constexpr std::uint64_t infinity = std::uint64_t{2 * bias + 1} << Fraction;
    constexpr std::uint64_t leading_one = std::uint64_t{1} << 52U;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const int exponent = static_cast<int>(bits >> 52U & 0x7ffU) - 1023 + bias;
    // A subnormal drops more bits. A carry out of the fraction rightly raises the exponent.
    const int dropped = std::min(63, 52 - Fraction + std::max(0, 1 - exponent));
    const std::uint64_t significand = bits % leading_one + leading_one;
    const std::uint64_t just_under_half = (std::uint64_t{1} << (dropped - 1)) - 1;
    const std::uint64_t rounded = (significand + just_under_half + (significand >> dropped & 1U)) >> dropped;
    const std::uint64_t magnitude = (static_cast<std::uint64_t>(std::max(0, exponent - 1)) << Fraction) + rounded;
    return static_cast<std::uint16_t>(bits >> 63U << 15U |
                                      (std::isnan(value) ? 0x7fffU : std::min(magnitude, infinity)));
}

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
    case Scalar::half: return store_floats([](double x) { return narrow_float<10>(x); });
    case Scalar::bfloat16: return store_floats([](double x) { return narrow_float<7>(x); });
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
        const Cell* const cells = result.uniform() ? &result.common : result.cells;
        const std::size_t stride = result.uniform() ? 0 : 1;
        void* const data = array_.data() + first * size_of(type_);
        const bool fits =
            result.kind == CellKind::real
                ? store_elements(data, type_, count, [=](std::size_t lane) { return cells[lane * stride].real; })
                : store_elements(data, type_, count, [=](std::size_t lane) { return cells[lane * stride].integer; });
        if (!fits || result.kind == CellKind::token) {
            throw ExpressionFault(fmt::format("the result is {}, which is not a value of {}",
                                              to_string(interpreter_.value_of(result.lane(0))), name_of(type_)));
        }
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
    // With few elements, the lanes serve better for the items of each one's sum.
    const std::size_t lanes = loops && count <= 32 ? 1 : max_lanes;
    const std::size_t share = loops ? lanes : lanes * 256;
    const std::size_t shares = (count + share - 1) / share;

    // Shares are begun in order and always finished, so the fault that is reported is that of the lowest `i`.
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::map<std::size_t, std::exception_ptr> faults;
    const auto work = [&] {
        std::size_t mine = 0;
        try {
            Filler filler(*this, scope, type, array);
            while ((mine = next++) < shares) {
                check_interrupt();
                const std::size_t end = std::min(count, (mine + 1) * share);
                for (std::size_t first = mine * share; first < end; first += lanes) {
                    filler.fill(first, std::min(lanes, end - first));
                }
            }
        } catch (...) {
            next = shares;
            const std::lock_guard lock(mutex);
            faults.emplace(mine, std::current_exception());
        }
    };
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(shares, std::thread::hardware_concurrency())) {
        helpers.emplace_back(work);
    }
    work();
    helpers.clear();
    if (!faults.empty()) {
        std::rethrow_exception(faults.begin()->second);
    }
}

} // namespace gputune
