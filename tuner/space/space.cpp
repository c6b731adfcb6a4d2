#include "tuner/space/space.hpp"

#include "profiler/base/error.hpp"
#include "tuner/space/component.hpp"
#include "tuner/space/space.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>
#include <set>

namespace gputune {
namespace {

/// Orders numbers by value, whatever their type, and then tokens.
bool value_less(const Value& a, const Value& b) {
    if (a.index() == b.index() || std::holds_alternative<std::string>(a) || std::holds_alternative<std::string>(b)) {
        return a < b;
    }
    const auto number = [](const Value& value) {
        const auto* const integer = std::get_if<std::int64_t>(&value);
        return integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value);
    };
    return number(a) < number(b);
}

/// A parameter's indices, in the order of their values.
std::vector<ValueIndex> sorted_indices(const Parameter& parameter) {
    if (parameter.values.empty() || parameter.values.size() > expression_limits::list_items) {
        throw InputError("parameter {} has {} values; give it 1 to {}", parameter.name, parameter.values.size(),
                         expression_limits::list_items);
    }
    if (std::ranges::any_of(parameter.values, [](const Value& value) { return !(value == Value(value)); })) {
        throw InputError("parameter {} has a value that is not a number (NaN)", parameter.name);
    }
    std::vector<ValueIndex> order(parameter.values.size());
    std::iota(order.begin(), order.end(), 0);
    const auto less = [&](ValueIndex a, ValueIndex b) { return value_less(parameter.values[a], parameter.values[b]); };
    std::ranges::sort(order, less);
    if (const auto repeat = std::ranges::adjacent_find(order, std::not_fn(less)); repeat != order.end()) {
        throw InputError("parameter {} lists {} twice; remove one", parameter.name,
                         to_string(parameter.values[*repeat]));
    }
    return order;
}

/// `T == float` is an easy slip for `T == 'float'`.
void check_constraint_names(const Expression& constraint, const SpaceRules& rules) {
    std::vector<std::string> known = rules.fixed.names();
    for (const Parameter& parameter : rules.parameters) {
        known.push_back(parameter.name);
    }
    for (const std::string& name : constraint.names()) {
        for (const Parameter& parameter : rules.parameters) {
            if (std::ranges::count(known, name) == 0 && std::ranges::count(parameter.values, Value{name}) != 0) {
                constraint.fail(
                    fmt::format("unknown name '{}'; for that value of {}, put it in quotes", name, parameter.name));
            }
        }
    }
    constraint.check_names(known);
}

} // namespace

struct Space::State {
    SpaceRules rules;
    std::vector<Constraint> constraints;
    std::vector<std::vector<ValueIndex>> value_order;
    std::deque<Component> components; ///< None once the rows are listed.
    double count = 1;
    bool exact = true;
    bool listed = false;
    std::vector<ValueIndex> rows;

    explicit State(std::vector<Parameter> parameters) : rules{std::move(parameters)} {
        for (const Parameter& parameter : rules.parameters) {
            value_order.push_back(sorted_indices(parameter));
        }
    }

    /// Groups the parameters that constraints tie together. Each group is identified by its first parameter.
    [[nodiscard]] std::vector<std::size_t> groups() const {
        std::vector<std::size_t> group(rules.parameters.size());
        std::iota(group.begin(), group.end(), 0);
        for (const Constraint& constraint : constraints) {
            for (const std::size_t parameter : constraint.parameters) {
                const std::size_t one = group[parameter];
                const std::size_t other = group[constraint.parameters[0]];
                std::ranges::replace(group, std::max(one, other), std::min(one, other));
            }
        }
        return group;
    }

    void solve(SpaceLimits limits) {
        const std::vector<std::size_t> group = groups();
        for (std::size_t head = 0; head < group.size(); ++head) {
            if (group[head] != head || rules.parameters[head].values.size() == 1) {
                continue;
            }
            std::vector<std::size_t> members;
            std::ranges::copy_if(std::views::iota(head, group.size()), std::back_inserter(members),
                                 [&](std::size_t parameter) { return group[parameter] == head; });
            std::vector<Constraint> own;
            std::ranges::copy_if(constraints, std::back_inserter(own), [&](const Constraint& constraint) {
                return !constraint.parameters.empty() && group[constraint.parameters[0]] == head;
            });
            const Component& component = components.emplace_back(rules, members, own, limits);
            count *= component.count();
            exact = (exact && component.complete()) || (component.complete() && component.count() == 0);
            if (count == 0) {
                return;
            }
        }
    }
};

Space::Space(std::vector<Parameter> parameters, const std::vector<Expression>& constraints, const Scope& fixed,
             SpaceLimits limits) {
    const auto state = std::make_shared<State>(std::move(parameters));
    state_ = state;
    SpaceRules& rules = state->rules;
    rules.fixed = fixed;
    for (const Parameter& parameter : rules.parameters) {
        if (parameter.values.size() == 1) {
            rules.fixed.set(parameter.name, parameter.values[0]);
        }
    }
    for (const Expression& expression : constraints) {
        check_constraint_names(expression, rules);
        Constraint& constraint = state->constraints.emplace_back(Constraint{expression});
        for (std::size_t at = 0; at < rules.parameters.size(); ++at) {
            if (rules.parameters[at].values.size() > 1 && expression.uses(rules.parameters[at].name)) {
                constraint.parameters.push_back(at);
            }
        }
        if (constraint.parameters.empty() && state->count > 0 && !expression.truth(rules.fixed)) {
            state->count = 0;
        }
    }
    if (state->count > 0) {
        state->solve(limits);
    }
    state->listed = state->count == 0 || (state->exact && state->count <= static_cast<double>(limits.rows));
    if (state->listed) {
        if (state->count > 0) {
            state->rows = list_rows(state->components, rules.parameters.size(), size());
        }
        state->components.clear();
    }
}

Space::Space(const std::vector<Config>& configs) {
    std::vector<Parameter> parameters;
    for (const Setting& setting : configs.empty() ? Config{} : configs[0]) {
        std::set<Value, decltype(&value_less)> values(value_less);
        for (const Config& config : configs) {
            const Value* const value = find_setting(config, setting.name);
            if (value == nullptr || config.size() != configs[0].size()) {
                throw InputError("the configurations {} and {} do not set the same parameters", to_string(configs[0]),
                                 to_string(config));
            }
            values.insert(*value);
        }
        parameters.push_back({setting.name, {values.begin(), values.end()}});
    }
    const auto state = std::make_shared<State>(std::move(parameters));
    state_ = state;
    std::vector<Row> rows;
    rows.reserve(configs.size());
    for (const Config& config : configs) {
        if (std::optional<Row> row = row_of(config)) {
            rows.push_back(std::move(*row));
        }
    }
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    for (const Row& row : rows) {
        state->rows.insert(state->rows.end(), row.begin(), row.end());
    }
    state->count = static_cast<double>(rows.size());
    state->listed = true;
}

const std::vector<Parameter>& Space::parameters() const {
    return state_->rules.parameters;
}

double Space::product() const {
    double product = 1;
    for (const Parameter& parameter : parameters()) {
        product *= static_cast<double>(parameter.values.size());
    }
    return product;
}

double Space::count() const {
    return state_->count;
}

bool Space::count_is_exact() const {
    return state_->exact;
}

void Space::require_not_empty() const {
    if (!empty()) {
        return;
    }
    std::string message = fmt::format(
        fmt::runtime(count_is_exact()
                         ? "none of the {:.0f} combinations passes every constraint"
                         : "a search among the {:.3g} combinations found none that passes every constraint"),
        product());
    for (const Constraint& constraint : state_->constraints) {
        const Expression& expression = constraint.expression;
        message +=
            fmt::format("\n  {}{}`{}` ", expression.place(), expression.place().empty() ? "" : ": ", expression.text());
        try {
            const Space alone(parameters(), {expression}, state_->rules.fixed, {.rows = 1 << 20, .tests = 1 << 23});
            message +=
                fmt::format("rejects {}{:.0f}", alone.count_is_exact() ? "" : "about ", product() - alone.count());
        } catch (const InputError&) {
            message += "cannot be evaluated for some, which the others reject";
        }
    }
    throw NegativeAnswer("{}", message);
}

bool Space::listed() const {
    return state_->listed;
}

std::size_t Space::size() const {
    return listed() ? static_cast<std::size_t>(count()) : 0;
}

RowView Space::row(std::size_t index) const {
    return RowView(state_->rows).subspan(index * parameters().size(), parameters().size());
}

Config Space::config(RowView row) const {
    return config_of(parameters(), row);
}

std::optional<Row> Space::row_of(const Config& config) const {
    Row row(parameters().size());
    for (std::size_t at = 0; at < row.size(); ++at) {
        const Parameter& parameter = parameters()[at];
        const bool in_place = at < config.size() && config[at].name == parameter.name;
        const Value* const value = in_place ? &config[at].value : find_setting(config, parameter.name);
        if (value == nullptr) {
            return std::nullopt;
        }
        const std::vector<ValueIndex>& order = state_->value_order[at];
        const auto found = std::ranges::partition_point(
            order, [&](ValueIndex index) { return value_less(parameter.values[index], *value); });
        if (found == order.end() || value_less(*value, parameter.values[*found])) {
            return std::nullopt;
        }
        row[at] = *found;
    }
    return row;
}

bool Space::valid(RowView row) const {
    if (listed()) {
        const auto indices = std::views::iota(std::size_t{0}, size());
        const auto found = std::ranges::partition_point(
            indices, [&](std::size_t index) { return std::ranges::lexicographical_compare(this->row(index), row); });
        return found != indices.end() && std::ranges::equal(this->row(*found), row);
    }
    return std::ranges::all_of(state_->components, [&](const Component& component) { return component.valid(row); });
}

bool Space::holds(const Config& config) const {
    const std::optional<Row> row = row_of(config);
    return row && valid(*row);
}

Row Space::first() const {
    require_not_empty();
    if (listed()) {
        return {row(0).begin(), row(0).end()};
    }
    Row found(parameters().size());
    for (const Component& component : state_->components) {
        component.write_first(found);
    }
    return found;
}

std::vector<Row> Space::sample(std::size_t wanted, std::mt19937_64& random) const {
    std::vector<Row> rows;
    if (listed()) {
        for (Permutation order(size()); rows.size() < wanted && !order.ended();) {
            const RowView picked = row(order.next(random));
            rows.emplace_back(picked.begin(), picked.end());
        }
        return rows;
    }
    std::set<Row> seen;
    Row next(parameters().size());
    for (std::size_t misses = 0; rows.size() < wanted && misses < 1000 + rows.size();) {
        const bool found = std::ranges::all_of(
            state_->components, [&](const Component& component) { return component.write_random(next, random); });
        if (found && seen.insert(next).second) {
            rows.push_back(next);
        } else {
            ++misses;
        }
    }
    return rows;
}

} // namespace gputune
