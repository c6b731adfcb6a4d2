#pragma once

#include "profiler/job/expression/syntax.hpp"

namespace gputune {

/// Lowers Python's many constructs to the few Forms that the evaluator supports. Throws ExpressionFault.
class TreeBuilder {
public:
    explicit TreeBuilder(Syntax& syntax) : syntax_(syntax) {}

    NodeId add(Form form, std::vector<NodeId> children, Operation operation = Operation::add, Value value = {});
    NodeId literal(Value value) { return add(Form::literal, {}, {}, std::move(value)); }
    NodeId name(std::string_view spelling);
    NodeId loop(std::string_view variable, NodeId items, NodeId body);
    NodeId unary(Operation operation, NodeId operand) { return add(Form::unary, {operand}, operation); }
    NodeId binary(Operation operation, NodeId left, NodeId right) {
        return add(Form::binary, {left, right}, operation);
    }
    NodeId negation(NodeId operand);
    /// `symbol` is "<", "in", "not in" and so on.
    NodeId comparison(std::string_view symbol, NodeId left, NodeId right);
    NodeId call(std::string_view function, std::vector<NodeId> arguments);

    /// Ties each name to its loop, or lists it in Syntax::names.
    void finish(NodeId root);

private:
    NodeId equality(NodeId left, NodeId right);
    NodeId membership(NodeId item, NodeId items);
    NodeId special_call(std::string_view function, NodeId items);
    [[nodiscard]] bool is_list(NodeId id) const { return syntax_.nodes[id].form == Form::list; }
    void resolve(NodeId id, NodeId enclosing, std::vector<bool>& resolved);

    Syntax& syntax_;
};

} // namespace gputune
