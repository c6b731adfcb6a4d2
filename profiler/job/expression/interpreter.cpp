#include "profiler/job/expression/interpreter.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace gputune {
namespace {

constexpr std::uint64_t for_good = ~std::uint64_t{0};

} // namespace

Interpreter::Interpreter(const Expression& expression, const Scope& scope, const std::vector<std::string>& inputs,
                         Budget budget)
    : syntax_(expression.syntax()), budget_(budget), bindings_(syntax_.names.size()), states_(syntax_.nodes.size()) {
    for (std::size_t slot = 0; slot < bindings_.size(); ++slot) {
        const std::string& name = syntax_.names[slot];
        Binding& binding = bindings_[slot];
        binding.input = static_cast<std::size_t>(std::ranges::find(inputs, name) - inputs.begin());
        if (binding.input < inputs.size()) {
            continue;
        }
        const Scope::Meaning* const meaning = scope.find(name);
        binding.value = meaning != nullptr ? std::get_if<Value>(meaning) : standard_constant(name);
        binding.list = std::get_if<std::vector<Value>>(meaning);
        binding.array = std::get_if<ArrayView>(meaning);
        if (meaning == nullptr && binding.value == nullptr) {
            std::vector<std::string> known = scope.names();
            known.insert(known.end(), inputs.begin(), inputs.end());
            expression.check_names(known);
        }
    }
    for (NodeId id = 0; id < states_.size(); ++id) {
        const Node& node = syntax_.nodes[id];
        NodeState& state = states_[id];
        const bool joins =
            node.form == Form::binary && (node.operation == Operation::add || node.operation == Operation::multiply);
        state.is_list = node.form == Form::list || node.form == Form::range || node.form == Form::loop;
        for (const NodeId child : node.children) {
            state.uses_input |= states_[child].uses_input;
            state.is_list |= (joins || node.form == Form::choose) && states_[child].is_list;
        }
        if (node.form == Form::name) {
            const Binding& binding = bindings_[node.slot];
            state.is_list = binding.list != nullptr || binding.array != nullptr;
            state.uses_input = binding.input < inputs.size();
        }
    }
}

Column Interpreter::evaluate(std::span<const Column> inputs, std::size_t lanes) {
    inputs_ = inputs;
    repeats_ = budget_.evaluations;
    return value(syntax_.root, {.count = lanes, .id = ++clock_});
}

std::vector<Value> Interpreter::items() {
    if (!states_[syntax_.root].is_list) {
        return {value_of(evaluate({}, 1))};
    }
    std::vector<Value> found;
    each(syntax_.root, {}, [&](const Column& item, const Lanes&) {
        if (found.size() == expression_limits::list_items) {
            throw ExpressionFault(fmt::format("the list has more than {} items", expression_limits::list_items));
        }
        found.push_back(value_of(item));
    });
    return found;
}

Column Interpreter::column_of(const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return Column::of(*integer);
    }
    if (const auto* real = std::get_if<double>(&value)) {
        return Column::of(*real);
    }
    const auto& token = std::get<std::string>(value);
    if (token.empty()) {
        return {.kind = CellKind::token};
    }
    const auto [entry, added] = token_numbers_.try_emplace(token, static_cast<std::int64_t>(tokens_.size()) + 1);
    if (added) {
        tokens_.push_back(token);
    }
    return {CellKind::token, {.integer = entry->second}};
}

Value Interpreter::value_of(const Column& uniform) const {
    if (uniform.kind == CellKind::real) {
        return uniform.common.real;
    }
    if (uniform.kind == CellKind::integer) {
        return uniform.common.integer;
    }
    return uniform.common.integer == 0 ? "" : tokens_[static_cast<std::size_t>(uniform.common.integer) - 1];
}

/// A constant subexpression is computed once, and a loop-invariant one is computed once per loop.
Column Interpreter::value(NodeId id, const Lanes& lanes) {
    const Node& node = syntax_.nodes[id];
    NodeState& state = states_[id];
    if (state.kept_epoch == for_good) {
        return state.kept;
    }
    std::uint64_t epoch = for_good;
    double repeats = 1;
    if (state.uses_input || node.loop_bits != 0) {
        if (node.enclosing == no_node || (node.loop_bits & syntax_.nodes[node.enclosing].loop_bit) != 0) {
            return compute(id, lanes);
        }
        const NodeState& loop = states_[node.enclosing];
        if (state.kept_epoch == loop.epoch) {
            return state.kept;
        }
        if (lanes.id != loop.lanes_id) {
            return compute(id, lanes); // Not cached: the condition may enable other lanes next time.
        }
        epoch = loop.epoch;
        repeats = loop.repeats_outside;
    }
    std::swap(repeats, repeats_);
    state.kept = compute(id, lanes);
    state.kept_epoch = epoch;
    repeats_ = repeats;
    return state.kept;
}

Column Interpreter::compute(NodeId id, const Lanes& lanes) {
    const Node& node = syntax_.nodes[id];
    NodeState& state = states_[id];
    if (state.is_list) {
        const auto* const name = node.form == Form::name ? std::get_if<std::string>(&node.value) : nullptr;
        throw ExpressionFault(name != nullptr ? fmt::format("'{0}' holds many values; pick one, as in {0}[i]", *name)
                                              : "it has a list where one value is needed");
    }
    switch (node.form) {
    case Form::literal: return column_of(node.value);
    case Form::name: {
        const Binding& binding = bindings_[node.slot];
        return binding.value != nullptr ? column_of(*binding.value) : inputs_[binding.input];
    }
    case Form::variable: return states_[node.slot].kept;
    case Form::unary: {
        const Column operand = value(node.children[0], lanes);
        const bool text = node.operation == Operation::to_text ||
                          (node.operation == Operation::to_float && operand.kind == CellKind::token);
        return text ? on_text(node.operation, operand, operand) : apply(node.operation, operand, lanes, state.storage);
    }
    case Form::binary: {
        const Column left = value(node.children[0], lanes);
        const Column right = value(node.children[1], lanes);
        const bool text =
            node.operation == Operation::add && left.kind == CellKind::token && right.kind == CellKind::token;
        return text ? on_text(node.operation, left, right) : apply(node.operation, left, right, lanes, state.storage);
    }
    case Form::index: return item_at(id, lanes);
    case Form::length: return length(node.children[0], lanes, state.storage);
    case Form::fold: return same_in_every_lane(id) ? fold_across(id) : fold_down(id, lanes);
    default: return branch(id, lanes);
    }
}

/// `and`, `or` and `if`. The first two give one of their operands, as in Python.
Column Interpreter::branch(NodeId id, const Lanes& lanes) {
    const Node& node = syntax_.nodes[id];
    const Column condition = value(node.children[0], lanes);
    const auto when = [&](bool truth, const Lanes& those) {
        if (node.form == Form::choose) {
            return value(node.children[truth ? 1 : 2], those);
        }
        return truth == (node.form == Form::both) ? value(node.children[1], those) : condition;
    };
    if (condition.uniform()) {
        return when(condition.is_true(0), lanes);
    }
    const Split parts = split(condition, lanes);
    if (!parts.any_yes || !parts.any_no) {
        return when(parts.any_yes, lanes);
    }
    const Column yes = when(true, narrowed(lanes, parts.yes));
    const Column no = when(false, narrowed(lanes, parts.no));
    return select(parts.yes.data(), yes, no, lanes.count, states_[id].storage);
}

/// Text is made one lane at a time: a batch fails here, and is tried again lane by lane.
Column Interpreter::on_text(Operation operation, const Column& left, const Column& right) {
    if (!left.uniform() || !right.uniform()) {
        throw ExpressionFault("text cannot be built in a loop this long");
    }
    std::string text = to_string(value_of(left));
    if (operation == Operation::to_float) {
        double real = 0;
        const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), real);
        if (error != std::errc{} || stop != text.data() + text.size()) {
            throw ExpressionFault(fmt::format("'{}' is not a number", text));
        }
        return Column::of(real);
    }
    text += operation == Operation::add ? to_string(value_of(right)) : "";
    if (text.size() > expression_limits::token_bytes || tokens_.size() > expression_limits::list_items) {
        throw ExpressionFault("it builds too much text");
    }
    return column_of(text);
}

Interpreter::Split Interpreter::split(const Column& condition, const Lanes& lanes) {
    Split parts; // NOLINT(cppcoreguidelines-pro-type-member-init): only `count` lanes are ever read
    unsigned any_yes = 0;
    unsigned any_no = 0;
    const Column test = condition;
    const std::uint8_t* const active = lanes.active;
    for (std::size_t lane = 0, count = lanes.count; lane < count; ++lane) {
        const unsigned yes = active[lane] & static_cast<unsigned>(test.is_true(lane));
        const unsigned no = active[lane] ^ yes;
        parts.yes[lane] = static_cast<std::uint8_t>(yes);
        parts.no[lane] = static_cast<std::uint8_t>(no);
        any_yes |= yes;
        any_no |= no;
    }
    parts.any_yes = any_yes != 0;
    parts.any_no = any_no != 0;
    return parts;
}

const ArrayView* Interpreter::array_at(NodeId id) const {
    const Node& node = syntax_.nodes[id];
    return node.form == Form::name ? bindings_[node.slot].array : nullptr;
}

bool Interpreter::same_in_every_lane(NodeId id) const {
    const Node& node = syntax_.nodes[id];
    for (NodeId loop = node.enclosing; loop != no_node; loop = syntax_.nodes[loop].enclosing) {
        if ((node.loop_bits & syntax_.nodes[loop].loop_bit) != 0 && !states_[loop].kept.uniform()) {
            return false;
        }
    }
    return !states_[id].uses_input || std::ranges::all_of(inputs_, &Column::uniform);
}

} // namespace gputune
