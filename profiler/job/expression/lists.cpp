// Lists are never materialised: their items stream to the consumer, and each lane has a separate list.

#include "profiler/job/expression/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace gputune {
namespace {

/// A shorter list is not worth spreading over lanes, and so its items keep their own kinds.
constexpr std::uint64_t least_to_spread = 128;

std::uint64_t range_length(std::int64_t first, std::int64_t stop, std::int64_t step) {
    if (step == 0) {
        throw ExpressionFault("the step of a range is zero");
    }
    if (step > 0 ? first >= stop : first <= stop) {
        return 0;
    }
    const std::uint64_t distance = static_cast<std::uint64_t>(std::max(first, stop)) - std::min(first, stop);
    const auto stride = static_cast<std::uint64_t>(step);
    return (distance - 1) / (step > 0 ? stride : -stride) + 1;
}

std::int64_t range_item(std::int64_t first, std::int64_t step, std::uint64_t position) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(first) + position * static_cast<std::uint64_t>(step));
}

bool needs_an_item(Operation fold) {
    return fold == Operation::min || fold == Operation::max;
}

Column fold_of_nothing(Operation fold) {
    return Column::of(std::int64_t{fold == Operation::multiply || fold == Operation::bit_and ? 1 : 0});
}

[[noreturn]] void refuse_empty() {
    throw ExpressionFault("an empty list has no min or max");
}

Lanes unspread(Lanes lanes) {
    lanes.may_spread = false;
    return lanes;
}

} // namespace

void Interpreter::repeat(double times, const std::function<void()>& body) {
    const double outside = std::exchange(repeats_, repeats_ * std::max(times, 1.0));
    const double steps = repeats_ * syntax_.nodes[syntax_.root].steps;
    if (times > 1 && steps > budget_.steps) {
        throw ExpressionFault(fmt::format("it would take {:.2g} steps, and the limit is {:.2g}", steps, budget_.steps));
    }
    body();
    repeats_ = outside;
}

void Interpreter::each(NodeId id, const Lanes& lanes, const Sink& sink) {
    const Node& node = syntax_.nodes[id];
    if (!states_[id].is_list) {
        throw ExpressionFault("it has one value where a list is needed");
    }
    if (node.form == Form::list) {
        if (node.children.size() == 1) {
            sink(value(node.children[0], lanes), lanes);
            return;
        }
        repeat(static_cast<double>(node.children.size()), [&] {
            for (const NodeId item : node.children) {
                sink(value(item, lanes), lanes);
            }
        });
    } else if (node.form == Form::name) {
        each_named(id, lanes, sink);
    } else if (node.form == Form::range) {
        each_in_range(id, lanes, sink);
    } else if (node.form == Form::loop) {
        each_in_loop(id, lanes, sink);
    } else if (node.form == Form::choose) {
        each_branch(id, lanes, sink);
    } else if (node.operation == Operation::add) {
        each(node.children[0], lanes, sink);
        each(node.children[1], lanes, sink);
    } else {
        const bool list_first = states_[node.children[0]].is_list;
        const Column times = whole_numbers(value(node.children[list_first ? 1 : 0], lanes), "a list's multiplier",
                                           lanes, states_[id].spare);
        if (!times.uniform()) {
            throw ExpressionFault("a list cannot be repeated in a loop this long");
        }
        count_up(id, 0, 1, range_length(0, times.common.integer, 1), unspread(lanes),
                 [&](const Column&, const Lanes&) { each(node.children[list_first ? 0 : 1], lanes, sink); });
    }
}

void Interpreter::each_named(NodeId id, const Lanes& lanes, const Sink& sink) {
    const std::uint32_t slot = syntax_.nodes[id].slot;
    const Binding& binding = bindings_[slot];
    if (binding.array != nullptr) {
        count_up(id, 0, 1, binding.array->count, lanes, [&](const Column& index, const Lanes& those) {
            sink(gather(*binding.array, syntax_.names[slot], index, those, states_[id].spare), those);
        });
        return;
    }
    repeat(static_cast<double>(binding.list->size()), [&] {
        for (const Value& item : *binding.list) {
            sink(column_of(item), lanes);
        }
    });
}

void Interpreter::each_branch(NodeId id, const Lanes& lanes, const Sink& sink) {
    const Node& node = syntax_.nodes[id];
    const auto take = [&](bool truth, const Lanes& those) {
        const NodeId chosen = node.children[truth ? 1 : 2];
        states_[chosen].is_list ? each(chosen, those, sink) : sink(value(chosen, those), those);
    };
    const Column condition = value(node.children[0], lanes);
    if (condition.uniform()) {
        take(condition.is_true(0), lanes);
        return;
    }
    const Split parts = split(condition, lanes);
    if (!parts.any_yes || !parts.any_no) {
        take(parts.any_yes, lanes);
        return;
    }
    take(true, narrowed(lanes, parts.yes));
    take(false, narrowed(lanes, parts.no));
}

void Interpreter::each_in_loop(NodeId id, const Lanes& lanes, const Sink& sink) {
    const Node& node = syntax_.nodes[id];
    NodeState& loop = states_[id];
    loop.epoch = ++clock_;
    loop.lanes_id = lanes.id;
    loop.repeats_outside = repeats_;
    const Sink run_body = [&](const Column& item, const Lanes& those) {
        if (std::exchange(loop.lanes_id, those.id) != those.id) {
            loop.epoch = ++clock_;
        }
        loop.kept = item;
        each(node.children[1], those, sink);
    };
    repeat(syntax_.nodes[node.children[0]].parts, [&] { each(node.children[0], lanes, run_body); });
}

void Interpreter::each_in_range(NodeId id, const Lanes& lanes, const Sink& sink) {
    std::array<ColumnStorage, 3> converted;
    std::array<Column, 3> bounds;
    for (std::size_t at = 0; at < bounds.size(); ++at) {
        bounds[at] =
            whole_numbers(value(syntax_.nodes[id].children[at], lanes), "a range's bound", lanes, converted[at]);
    }
    const Column& first = bounds[0];
    const Column& step = bounds[2];
    const auto length_in = [&](std::size_t lane) {
        return range_length(first.at(lane).integer, bounds[1].at(lane).integer, step.at(lane).integer);
    };
    if (std::ranges::all_of(bounds, &Column::uniform)) {
        count_up(id, first.common.integer, step.common.integer, length_in(0), lanes, sink);
        return;
    }
    std::vector<std::uint64_t> lengths(lanes.count);
    double total = 0;
    for (std::size_t lane = 0; lane < lanes.count; ++lane) {
        lengths[lane] = lanes.active[lane] != 0 ? length_in(lane) : 0;
        total += static_cast<double>(lengths[lane]);
    }
    LaneMask unfinished{};
    const Lanes those = narrowed(lanes, unfinished);
    Cell* const cells = states_[id].storage.cells();
    repeat(total / static_cast<double>(lanes.count), [&] {
        for (std::uint64_t position = 0, longest = std::ranges::max(lengths); position < longest; ++position) {
            for (std::size_t lane = 0; lane < lanes.count; ++lane) {
                unfinished[lane] = position < lengths[lane] ? 1 : 0;
                cells[lane].integer = range_item(first.at(lane).integer, step.at(lane).integer, position);
            }
            sink({.cells = cells}, those);
        }
    });
}

void Interpreter::count_up(NodeId id, std::int64_t first, std::int64_t step, std::uint64_t length, const Lanes& lanes,
                           const Sink& sink) {
    repeat(static_cast<double>(length), [&] {
        if (!lanes.may_spread || length < least_to_spread) {
            for (std::uint64_t position = 0; position < length; ++position) {
                sink(Column::of(range_item(first, step, position)), lanes);
            }
            return;
        }
        Cell* const cells = states_[id].storage.cells();
        Lanes spread{.id = ++clock_};
        for (std::uint64_t done = 0; done < length; done += spread.count) {
            spread.count = std::min<std::uint64_t>(max_lanes, length - done);
            for (std::size_t lane = 0; lane < spread.count; ++lane) {
                cells[lane].integer = range_item(first, step, done + lane);
            }
            sink({.cells = cells}, spread);
        }
    });
}

/// A fold with one result, such as the sum of a whole buffer. The lanes are free to hold its items.
Column Interpreter::fold_across(NodeId id) {
    const Node& node = syntax_.nodes[id];
    Column total = fold_of_nothing(node.operation);
    bool empty = needs_an_item(node.operation);
    NodeState& state = states_[id];
    each(node.children[0], {.id = ++clock_, .may_spread = true}, [&](Column items, const Lanes& those) {
        std::size_t count = those.count;
        if (count > 1) {
            // Inactive lanes get the identity element, and then the lanes are reduced pairwise.
            const auto first =
                static_cast<std::size_t>(std::find(those.active, those.active + count, 1) - those.active);
            const Column neutral = needs_an_item(node.operation) ? items.lane(first) : fold_of_nothing(node.operation);
            items = select(those.active, items, neutral, count, state.storage);
        }
        for (; count % 2 == 0 && !items.uniform(); count /= 2) {
            items = apply(node.operation, items, {.kind = items.kind, .cells = items.cells + count / 2}, {count / 2},
                          state.spare);
            std::swap(state.storage, state.spare);
        }
        for (std::size_t lane = 0; lane < count; ++lane) {
            total = std::exchange(empty, false) ? items.lane(lane)
                                                : apply(node.operation, total, items.lane(lane), {}, state.spare);
        }
    });
    if (empty) {
        refuse_empty();
    }
    return total;
}

/// A fold with a result for each lane.
Column Interpreter::fold_down(NodeId id, const Lanes& lanes) {
    const Node& node = syntax_.nodes[id];
    NodeState& state = states_[id];
    Column total = fold_of_nothing(node.operation);
    LaneMask empty{}; // The lanes that have yet to see their first item.
    std::copy_n(lanes.active, needs_an_item(node.operation) ? lanes.count : 0, empty.begin());
    const auto any_empty = [&] { return std::ranges::find(empty, 1) != empty.end(); };
    bool starting = any_empty();
    each(node.children[0], unspread(lanes), [&](const Column& item, const Lanes& those) {
        if (starting) {
            total = select(empty.data(), item, total, lanes.count, state.storage);
            for (std::size_t lane = 0; lane < lanes.count; ++lane) {
                empty[lane] = those.active[lane] != 0 ? 0 : empty[lane];
            }
            starting = any_empty();
        }
        const Column next = apply(node.operation, total, item, those, state.spare);
        if (those.active == lanes.active) {
            total = next;
            std::swap(state.storage, state.spare);
        } else {
            total = select(those.active, next, total, lanes.count, state.storage);
        }
    });
    if (starting) {
        refuse_empty();
    }
    return total;
}

Column Interpreter::length(NodeId list, const Lanes& lanes, ColumnStorage& storage) {
    if (const ArrayView* array = array_at(list)) {
        return Column::of(static_cast<std::int64_t>(array->count));
    }
    const bool uniform = same_in_every_lane(list);
    const Lanes counted = uniform ? Lanes{.id = ++clock_} : unspread(lanes);
    Cell* const cells = storage.cells();
    std::fill_n(cells, counted.count, Cell{});
    each(list, counted, [&](const Column&, const Lanes& those) {
        for (std::size_t lane = 0; lane < counted.count; ++lane) {
            cells[lane].integer += those.active[lane];
        }
    });
    return uniform ? Column::of(cells[0].integer) : Column{.cells = cells};
}

Column Interpreter::item_at(NodeId id, const Lanes& lanes) {
    const NodeId list = syntax_.nodes[id].children[0];
    NodeState& state = states_[id];
    const Column index = whole_numbers(value(syntax_.nodes[id].children[1], lanes), "an index", lanes, state.spare);
    if (const ArrayView* array = array_at(list)) {
        return gather(*array, syntax_.names[syntax_.nodes[list].slot], index, lanes, state.storage);
    }
    const bool uniform = index.uniform() && same_in_every_lane(list);
    const Lanes asking = uniform ? Lanes{.id = ++clock_} : unspread(lanes);
    const Column lengths = length(list, asking, state.storage);
    std::vector<std::int64_t> items_to_go(asking.count);
    for (std::size_t lane = 0; lane < asking.count; ++lane) {
        const std::int64_t wanted = index.at(lane).integer;
        const std::int64_t count = lengths.at(lane).integer;
        if (asking.active[lane] != 0 && (wanted < -count || wanted >= count)) {
            throw ExpressionFault(fmt::format("index {} is outside a list of {}", wanted, count));
        }
        items_to_go[lane] = wanted < 0 ? wanted + count : wanted;
    }
    std::optional<Column> result;
    LaneMask here{};
    each(list, asking, [&](const Column& item, const Lanes& those) {
        bool any = false;
        for (std::size_t lane = 0; lane < asking.count; ++lane) {
            here[lane] = those.active[lane] != 0 && items_to_go[lane]-- == 0 ? 1 : 0;
            any |= here[lane] != 0;
        }
        if (any) {
            result = uniform ? item : select(here.data(), item, result.value_or(item), asking.count, state.storage);
        }
    });
    return result.value_or(Column{});
}

} // namespace gputune
