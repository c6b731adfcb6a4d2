#pragma once

#include "profiler/job/expression/column.hpp"

#include <functional>
#include <unordered_map>

namespace gputune {

/// Evaluates one expression for a batch of inputs at a time, which amortises the tree walk. A single evaluation is a
/// batch of one. Throws ExpressionFault. A batch that throws is retried lane by lane, which finds the faulty lane and
/// handles values that a batch cannot hold, such as text mixed with numbers. An Interpreter belongs to one thread, and
/// must not outlive the expression or the scope.
class Interpreter {
public:
    struct Budget {
        double evaluations = 1; ///< The number of evaluations that the caller plans.
        double steps = expression_limits::steps;
    };

    /// `inputs` are the names that differ from lane to lane. They hide those of the scope.
    Interpreter(const Expression& expression, const Scope& scope, const std::vector<std::string>& inputs,
                Budget budget);

    /// One column for each input. The result is valid until the next call.
    Column evaluate(std::span<const Column> inputs, std::size_t lanes);
    /// The items of a list, or else the one value. For an expression with no inputs.
    std::vector<Value> items();

    Column column_of(const Value& value);
    [[nodiscard]] Value value_of(const Column& uniform) const;

private:
    /// Takes a list's next item, for the lanes whose list has one.
    using Sink = std::function<void(const Column&, const Lanes&)>;

    struct Binding {
        const Value* value = nullptr;
        const std::vector<Value>* list = nullptr;
        const ArrayView* array = nullptr;
        std::size_t input = 0; ///< The input's index, used if none of the above is set.
    };

    struct NodeState {
        bool is_list = false;
        bool uses_input = false;
        /// A cached result, valid for ever or until the enclosing loop's `epoch` changes. A loop's variable is here.
        Column kept;
        std::uint64_t kept_epoch = 0;
        ColumnStorage storage;
        ColumnStorage spare;
        /// The rest are for a loop.
        std::uint64_t epoch = 0;
        std::uint64_t lanes_id = 0;
        double repeats_outside = 1;
    };

    struct Split {
        LaneMask yes;
        LaneMask no;
        bool any_yes = false;
        bool any_no = false;
    };

    Column value(NodeId id, const Lanes& lanes);
    Column compute(NodeId id, const Lanes& lanes);
    Column branch(NodeId id, const Lanes& lanes);
    Column on_text(Operation operation, const Column& left, const Column& right);
    static Split split(const Column& condition, const Lanes& lanes);
    Lanes narrowed(const Lanes& lanes, const LaneMask& mask) { return {lanes.count, mask.data(), ++clock_}; }
    [[nodiscard]] const ArrayView* array_at(NodeId id) const;
    [[nodiscard]] bool same_in_every_lane(NodeId id) const;

    // In lists.cpp.
    void each(NodeId id, const Lanes& lanes, const Sink& sink);
    void each_branch(NodeId id, const Lanes& lanes, const Sink& sink);
    void each_in_loop(NodeId id, const Lanes& lanes, const Sink& sink);
    void each_in_range(NodeId id, const Lanes& lanes, const Sink& sink);
    void each_named(NodeId id, const Lanes& lanes, const Sink& sink);
    void count_up(NodeId id, std::int64_t first, std::int64_t step, std::uint64_t length, const Lanes& lanes,
                  const Sink& sink);
    void repeat(double times, const std::function<void()>& body);
    Column fold_across(NodeId id);
    Column fold_down(NodeId id, const Lanes& lanes);
    Column length(NodeId list, const Lanes& lanes, ColumnStorage& storage);
    Column item_at(NodeId id, const Lanes& lanes);

    const Syntax& syntax_;
    Budget budget_;
    std::vector<Binding> bindings_;
    std::vector<NodeState> states_;
    std::span<const Column> inputs_;
    std::vector<std::string> tokens_;
    std::unordered_map<std::string, std::int64_t> token_numbers_;
    /// How often the enclosing loops will evaluate the current node, so that too much work is refused at once.
    double repeats_ = 1;
    std::uint64_t clock_ = 0;
};

} // namespace gputune
