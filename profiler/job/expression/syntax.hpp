#pragma once

#include "profiler/base/config.hpp"

#include <stdexcept>

namespace gputune {

/// Why an expression cannot be parsed or evaluated. Expression::fail adds its place and text.
class ExpressionFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A unary or binary operator.
enum class Operation : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    gcd,
    min,
    max,
    equal,
    not_equal,
    less,
    less_equal,
    // The rest are unary.
    abs,
    to_bool,
    to_float,
    to_text,
    trunc,
    ceil,
    floor,
    round,
    sqrt,
    exp,
    log,
    log2,
    log10,
    sin,
    cos,
    tan,
    tanh,
    erf,
};

enum class Form : std::uint8_t {
    literal,  ///< `value`
    name,     ///< Syntax::names[slot]
    variable, ///< The variable of the loop at node `slot`.
    unary,    ///< operation(a)
    binary,   ///< operation(a, b)
    both,     ///< a and b
    either,   ///< a or b
    choose,   ///< b if a else c
    index,    ///< a[b]
    length,   ///< len(a)
    fold,     ///< The items of a, joined by `operation`.
    list,     ///< [a, b, ...]
    range,    ///< range(a, b, c)
    loop,     ///< The lists b, one for each item of a, end to end. A comprehension is made of these and `choose`.
};

using NodeId = std::uint32_t;
constexpr NodeId no_node = ~NodeId{0};

struct Node {
    Form form = Form::literal;
    Operation operation = Operation::add;
    std::vector<NodeId> children; ///< They come before their parent. Comparisons may share one.
    Value value;                  ///< Also the spelling of a name, or of a loop's variable.
    std::uint32_t slot = 0;

    NodeId enclosing = no_node;  ///< The innermost loop whose body this is in.
    std::uint32_t loop_bit = 0;  ///< A loop's bit, distinct from those of its enclosing loops.
    std::uint32_t loop_bits = 0; ///< The bits of the enclosing loops whose variables it uses.
    std::uint32_t depth = 1;
    double steps = 1; ///< The cost of evaluating it, if every list had one item.
    double parts = 1; ///< How many lists it would then join end to end.
};

struct Syntax {
    std::string text;
    std::string place;
    std::vector<Node> nodes;
    NodeId root = 0;
    std::vector<std::string> names;
};

/// Fills in the tree for `syntax.text`. Throws ExpressionFault.
void parse(Syntax& syntax);

/// What `pi`, `inf` and `nan` stand for where a scope has no such name; null for any other.
const Value* standard_constant(std::string_view name);

namespace expression_limits {
constexpr std::size_t text_bytes = 65'536;
constexpr std::size_t nodes = 20'000;
constexpr std::uint32_t brackets = 100;
constexpr std::uint32_t depth = 500;
constexpr std::size_t list_items = 65'535;
constexpr std::size_t token_bytes = 1'024;
constexpr double steps = 2e7;
constexpr double fill_steps = 3e11;
} // namespace expression_limits

} // namespace gputune
