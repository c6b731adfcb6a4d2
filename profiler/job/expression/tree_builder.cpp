#include "profiler/job/expression/tree_builder.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

namespace gputune {
namespace {

enum class Shape : std::uint8_t { one, two, several, fold, special };

struct Function {
    std::string_view name;
    Shape shape = Shape::special;
    Operation operation = Operation::add;
};

constexpr std::array<Function, 29> functions = {{
    {"abs", Shape::one, Operation::abs},
    {"bool", Shape::one, Operation::to_bool},
    {"float", Shape::one, Operation::to_float},
    {"str", Shape::one, Operation::to_text},
    {"int", Shape::one, Operation::trunc},
    {"trunc", Shape::one, Operation::trunc},
    {"ceil", Shape::one, Operation::ceil},
    {"floor", Shape::one, Operation::floor},
    {"round", Shape::one, Operation::round},
    {"sqrt", Shape::one, Operation::sqrt},
    {"exp", Shape::one, Operation::exp},
    {"log", Shape::one, Operation::log},
    {"log2", Shape::one, Operation::log2},
    {"log10", Shape::one, Operation::log10},
    {"sin", Shape::one, Operation::sin},
    {"cos", Shape::one, Operation::cos},
    {"tan", Shape::one, Operation::tan},
    {"tanh", Shape::one, Operation::tanh},
    {"erf", Shape::one, Operation::erf},
    {"pow", Shape::two, Operation::power},
    {"gcd", Shape::two, Operation::gcd},
    {"min", Shape::several, Operation::min},
    {"max", Shape::several, Operation::max},
    {"sum", Shape::fold, Operation::add},
    {"prod", Shape::fold, Operation::multiply},
    {"any"},
    {"all"},
    {"len"},
    {"list"},
}};

/// The variable of a generated loop. It cannot collide with a user's name.
constexpr std::string_view hidden_variable = "#";

const Function& find_function(std::string_view name) {
    const auto* const found = std::ranges::find(functions, name, &Function::name);
    if (found == functions.end()) {
        std::vector<std::string> known = {"range"};
        for (const Function& function : functions) {
            known.emplace_back(function.name);
        }
        throw ExpressionFault(fmt::format("unknown function '{}'{}", name, spelling_hint(name, known)));
    }
    return *found;
}

} // namespace

const Value* standard_constant(std::string_view name) {
    static const Config constants = {{"pi", std::numbers::pi},
                                     {"inf", std::numeric_limits<double>::infinity()},
                                     {"nan", std::numeric_limits<double>::quiet_NaN()}};
    return find_setting(constants, name);
}

NodeId TreeBuilder::add(Form form, std::vector<NodeId> children, Operation operation, Value value) {
    Node node{.form = form, .operation = operation, .children = std::move(children), .value = std::move(value)};
    for (const NodeId id : node.children) {
        const Node& child = syntax_.nodes[id];
        node.depth = std::max(node.depth, child.depth + 1);
        node.steps = form == Form::list ? std::max(node.steps, child.steps + 1) : node.steps + child.steps;
    }
    const auto parts_of = [&](std::size_t child) { return syntax_.nodes[node.children[child]].parts; };
    if (form == Form::choose) {
        node.parts = std::max(parts_of(1), parts_of(2));
    } else if (form == Form::loop || form == Form::binary) {
        node.parts = form == Form::loop            ? parts_of(1)
                     : operation == Operation::add ? parts_of(0) + parts_of(1)
                                                   : std::max(parts_of(0), parts_of(1));
    }
    if (form == Form::index) {
        node.steps += syntax_.nodes[node.children[0]].steps; // A list is traversed twice.
    }
    if (node.depth > expression_limits::depth) {
        throw ExpressionFault(fmt::format("it is more than {} operations deep", expression_limits::depth));
    }
    if (syntax_.nodes.size() == expression_limits::nodes || node.steps > expression_limits::nodes) {
        throw ExpressionFault(fmt::format("it has more than {} terms", expression_limits::nodes));
    }
    syntax_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(syntax_.nodes.size() - 1);
}

NodeId TreeBuilder::name(std::string_view spelling) {
    if (spelling == "True" || spelling == "true" || spelling == "False" || spelling == "false") {
        return literal(std::int64_t{spelling.size() == 4 ? 1 : 0});
    }
    if (const Value* constant = spelling.starts_with("math.") ? standard_constant(spelling.substr(5)) : nullptr) {
        return literal(*constant);
    }
    return add(Form::name, {}, {}, std::string(spelling));
}

NodeId TreeBuilder::loop(std::string_view variable, NodeId items, NodeId body) {
    return add(Form::loop, {items, body}, {}, std::string(variable));
}

NodeId TreeBuilder::negation(NodeId operand) {
    return binary(Operation::equal, unary(Operation::to_bool, operand), literal(0));
}

NodeId TreeBuilder::comparison(std::string_view symbol, NodeId left, NodeId right) {
    if (symbol == "in" || symbol == "not in") {
        return symbol == "in" ? membership(left, right) : negation(membership(left, right));
    }
    if (symbol == "==") {
        return equality(left, right);
    }
    if (symbol == "!=") {
        return is_list(left) ? negation(equality(left, right)) : binary(Operation::not_equal, left, right);
    }
    const Operation operation = symbol.size() == 1 ? Operation::less : Operation::less_equal;
    const bool reversed = symbol[0] == '>';
    return binary(operation, reversed ? right : left, reversed ? left : right);
}

NodeId TreeBuilder::equality(NodeId left, NodeId right) {
    if (!is_list(left) || !is_list(right)) {
        return binary(Operation::equal, left, right);
    }
    const std::vector<NodeId> these = syntax_.nodes[left].children;
    const std::vector<NodeId> those = syntax_.nodes[right].children;
    NodeId result = literal(std::int64_t{these.size() == those.size() ? 1 : 0});
    for (std::size_t at = 0; at < std::min(these.size(), those.size()); ++at) {
        result = binary(Operation::bit_and, result, equality(these[at], those[at]));
    }
    return result;
}

NodeId TreeBuilder::membership(NodeId item, NodeId items) {
    std::vector<NodeId> matches;
    if (is_list(items)) {
        matches = syntax_.nodes[items].children;
        for (NodeId& match : matches) {
            match = equality(item, match);
        }
        return add(Form::fold, {add(Form::list, matches)}, Operation::bit_or);
    }
    matches.push_back(binary(Operation::equal, item, name(hidden_variable)));
    return add(Form::fold, {loop(hidden_variable, items, add(Form::list, matches))}, Operation::bit_or);
}

NodeId TreeBuilder::call(std::string_view function, std::vector<NodeId> arguments) {
    function.remove_prefix(function.starts_with("math.") ? 5 : 0);
    const auto require = [&](std::size_t least, std::size_t most, std::string_view wanted) {
        if (arguments.size() < least || arguments.size() > most) {
            throw ExpressionFault(fmt::format("{}() takes {}, not {}", function, wanted, arguments.size()));
        }
    };
    if (function == "range") {
        require(1, 3, "1 to 3 arguments");
        if (arguments.size() == 1) {
            arguments.insert(arguments.begin(), literal(0));
        }
        if (arguments.size() == 2) {
            arguments.push_back(literal(1));
        }
        return add(Form::range, arguments);
    }
    const Function& found = find_function(function);
    if (found.shape == Shape::two || (found.shape == Shape::several && arguments.size() > 1)) {
        require(2, found.shape == Shape::two ? 2 : arguments.size(), "2 arguments");
        NodeId result = arguments[0];
        for (std::size_t at = 1; at < arguments.size(); ++at) {
            result = binary(found.operation, result, arguments[at]);
        }
        return result;
    }
    require(1, 1, "1 argument");
    if (found.shape == Shape::special) {
        return special_call(function, arguments[0]);
    }
    return add(found.shape == Shape::one ? Form::unary : Form::fold, arguments, found.operation);
}

NodeId TreeBuilder::special_call(std::string_view function, NodeId items) {
    if (function == "len") {
        return add(Form::length, {items});
    }
    if (function == "list") {
        return loop(hidden_variable, items, add(Form::list, {name(hidden_variable)}));
    }
    const NodeId truth = unary(Operation::to_bool, name(hidden_variable));
    return add(Form::fold, {loop(hidden_variable, items, add(Form::list, {truth}))},
               function == "any" ? Operation::bit_or : Operation::bit_and);
}

void TreeBuilder::finish(NodeId root) {
    syntax_.root = root;
    std::vector<bool> resolved(syntax_.nodes.size());
    resolve(root, no_node, resolved);
    for (NodeId id = 0; id < syntax_.nodes.size(); ++id) {
        Node& node = syntax_.nodes[id];
        if (node.form == Form::name) {
            const auto& spelling = std::get<std::string>(node.value);
            node.slot = static_cast<std::uint32_t>(std::ranges::find(syntax_.names, spelling) - syntax_.names.begin());
            if (node.slot == syntax_.names.size()) {
                syntax_.names.push_back(spelling);
            }
        }
    }
}

void TreeBuilder::resolve(NodeId id, NodeId enclosing, std::vector<bool>& resolved) {
    if (resolved[id]) {
        return;
    }
    resolved[id] = true;
    Node& node = syntax_.nodes[id];
    node.enclosing = enclosing;
    for (NodeId outer = enclosing; node.form == Form::name && outer != no_node;
         outer = syntax_.nodes[outer].enclosing) {
        if (syntax_.nodes[outer].value == node.value) {
            node.form = Form::variable;
            node.slot = outer;
            node.loop_bits = syntax_.nodes[outer].loop_bit;
        }
    }
    if (node.form == Form::loop) {
        node.loop_bit = enclosing == no_node ? 1 : syntax_.nodes[enclosing].loop_bit << 1U;
        if (node.loop_bit == 0) {
            throw ExpressionFault("it has more than 32 loops inside one another");
        }
    }
    for (std::size_t at = 0; at < node.children.size(); ++at) {
        resolve(node.children[at], node.form == Form::loop && at == 1 ? id : enclosing, resolved);
        node.loop_bits |= syntax_.nodes[node.children[at]].loop_bits & ~node.loop_bit;
    }
}

} // namespace gputune
