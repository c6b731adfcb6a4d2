// Any text is evaluated or refused, and a batch gives what its lanes give one at a time. Run with
// -dict=expression.dict.

#include "profiler/base/error.hpp"
#include "profiler/job/expression/interpreter.hpp"

#include <cmath>
#include <cstdlib>
#include <optional>

using namespace gputune;

namespace {

constexpr std::size_t lanes = 6;
constexpr Interpreter::Budget small_budget{.steps = 2e4};

/// A batch holds doubles where its lanes differ in kind, so only numbers that a double keeps can be compared.
std::optional<double> exact_number(const Column& column, std::size_t lane) {
    const Cell cell = column.at(lane);
    const double number = column.kind == CellKind::real ? cell.real : static_cast<double>(cell.integer);
    return column.kind != CellKind::token && std::fabs(number) < 0x1p50 ? std::optional(number) : std::nullopt;
}

void compare_batch_with_lanes(const Expression& expression, const Scope& scope) {
    std::array<Cell, lanes> cells;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        cells[lane].integer = static_cast<std::int64_t>(lane);
    }
    const Column input{.cells = cells.data()};
    Interpreter together(expression, scope, {"i"}, small_budget);
    Interpreter apart(expression, scope, {"i"}, small_budget);
    const Column batch = together.evaluate({&input, 1}, lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const Column one = input.lane(lane);
        const Column alone = apart.evaluate({&one, 1}, 1);
        const std::optional<double> got = exact_number(batch, lane);
        const std::optional<double> wanted = exact_number(alone, 0);
        // Doubles on the way may round differently, so only integer results must agree.
        if (batch.kind == CellKind::integer && alone.kind == CellKind::integer && got != wanted &&
            expression.text().find_first_of("./ef*") == std::string::npos) {
            std::abort();
        }
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const std::array<std::int16_t, 5> x = {3, 0, -7, 1, 200};
    static const Scope scope = Scope({{"N", 130}, {"T", "half"}})
                                   .set_list("s", {2, 5, 0})
                                   .set_array("x", {Scalar::int16, std::as_bytes(std::span(x)).data(), x.size()});
    try {
        const Expression expression(std::string(data, size), "fuzz");
        if (expression.uses("i")) {
            compare_batch_with_lanes(expression, scope);
        } else {
            Interpreter(expression, scope, {}, small_budget).items();
        }
    } catch (const InputError&) {      // NOLINT(bugprone-empty-catch): a refusal is a right answer
    } catch (const ExpressionFault&) { // NOLINT(bugprone-empty-catch)
    }
    return 0;
}
