#include "tuner/space/component.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// Walks all of the components' trees at once, a parameter at a time.
class Lister {
public:
    Lister(const std::deque<Component>& components, std::size_t width, std::size_t count)
        : row_(width), open_(width + 1) {
        for (const Component& component : components) {
            const std::vector<std::size_t>& own = component.parameters();
            open_[own[0]] = {0, component.level(0).size()};
            for (std::size_t depth = 0; depth < own.size(); ++depth) {
                steps_.push_back({own[depth], depth + 1 < own.size() ? own[depth + 1] : width, component.level(depth)});
            }
        }
        std::ranges::sort(steps_, {}, &Step::parameter);
        rows_.reserve(width * count);
    }

    std::vector<ValueIndex> list() && {
        walk(0);
        return std::move(rows_);
    }

private:
    struct Step {
        std::size_t parameter = 0;
        std::size_t next_in_component = 0;
        std::span<const Component::Branch> level;
    };

    void walk(std::size_t at) {
        if (at == steps_.size()) {
            rows_.insert(rows_.end(), row_.begin(), row_.end());
            return;
        }
        const Step& step = steps_[at];
        const auto [begin, end] = open_[step.parameter];
        for (std::size_t branch = begin; branch < end; ++branch) {
            row_[step.parameter] = step.level[branch].value;
            open_[step.next_in_component] = {branch == 0 ? 0 : step.level[branch - 1].children_end,
                                             step.level[branch].children_end};
            walk(at + 1);
        }
    }

    std::vector<Step> steps_;
    Row row_;
    /// For each parameter, the branches that the choices before it leave open.
    std::vector<std::pair<std::size_t, std::size_t>> open_;
    std::vector<ValueIndex> rows_;
};

} // namespace

Config config_of(const std::vector<Parameter>& parameters, RowView row) {
    Config config;
    config.reserve(parameters.size());
    for (std::size_t at = 0; at < parameters.size(); ++at) {
        config.push_back({parameters[at].name, parameters[at].values.at(row[at])});
    }
    return config;
}

Component::Component(const SpaceRules& rules, std::vector<std::size_t> parameters, std::vector<Constraint> constraints,
                     SpaceLimits limits)
    : rules_(rules), parameters_(std::move(parameters)), constraints_(std::move(constraints)), limits_(limits),
      levels_(parameters_.size()), tables_(make_tables(true)) {
    for (const std::size_t parameter : parameters_) {
        joined_.emplace_back(rules_.parameters[parameter].values.size(), VerdictTable::passes);
    }
    Row row(rules_.parameters.size());
    grow(0, row, VerdictTable::passes);
    count_ = static_cast<double>(levels_.back().size());
    tables_ = complete_ ? Tables{} : make_tables(false);
    if (!complete_) {
        estimate();
    }
}

Component::Tables Component::make_tables(bool in_order) const {
    Tables tables(parameters_.size());
    for (const Constraint& constraint : constraints_) {
        const auto depth = std::ranges::find(parameters_, constraint.parameters.back()) - parameters_.begin();
        tables[static_cast<std::size_t>(depth)].emplace_back(rules_, constraint, in_order);
    }
    return tables;
}

const std::uint8_t* Component::verdicts_at(std::size_t depth, RowView row) const {
    std::vector<VerdictTable>& tables = tables_[depth];
    std::vector<std::uint8_t>& joined = joined_[depth];
    tests_ += joined.size() + 4 * (tables.size() + 1);
    const std::uint8_t* result = tables.empty() ? joined.data() : tables[0].verdicts(row, tests_);
    for (std::size_t at = 1; at < tables.size(); ++at) {
        std::transform(result, result + joined.size(), tables[at].verdicts(row, tests_), joined.begin(),
                       std::bit_or<>());
        result = joined.data();
    }
    return result;
}

void Component::grow(std::size_t depth, Row& row, std::uint8_t verdict) {
    if (tests_ > limits_.tests || levels_.back().size() > limits_.rows) {
        complete_ = false;
        return;
    }
    const std::uint8_t* const verdicts = verdicts_at(depth, row);
    std::vector<Branch>& level = levels_[depth];
    for (std::size_t value = 0, count = joined_[depth].size(); value < count; ++value) {
        if ((verdicts[value] & VerdictTable::rejects) != 0) {
            continue;
        }
        row[parameters_[depth]] = static_cast<ValueIndex>(value);
        const auto so_far = static_cast<std::uint8_t>(verdict | verdicts[value]);
        if (depth + 1 == levels_.size()) {
            if (so_far != VerdictTable::passes) {
                report_fault(row);
            }
            level.push_back({static_cast<ValueIndex>(value)});
            continue;
        }
        const std::vector<Branch>& children = levels_[depth + 1];
        const std::size_t before = children.size();
        grow(depth + 1, row, so_far);
        if (children.size() > before) {
            level.push_back({static_cast<ValueIndex>(value), static_cast<std::uint32_t>(children.size())});
        }
    }
}

void Component::report_fault(RowView row) const {
    Scope scope = rules_.fixed;
    scope.add(config_of(rules_.parameters, row));
    for (const Constraint& constraint : constraints_) {
        static_cast<void>(constraint.expression.truth(scope));
    }
    // Only the step limit is tighter for a whole space than for one evaluation.
    std::ranges::max(constraints_, {}, [](const Constraint& constraint) {
        return std::ranges::count(constraint.expression.syntax().nodes, Form::fold, &Node::form);
    }).expression.fail("it takes too many steps to be tested on every configuration");
}

/// Descends the tree, picking at random among the values valid so far. Returns the inverse probability of the row, or 0
/// at a dead end. Its mean is the number of valid rows (Knuth, 1975), even if they are one in a billion.
double Component::descend(Row& row, std::mt19937_64& random) const {
    double weight = 1;
    unsigned verdict = VerdictTable::passes;
    for (std::size_t depth = 0; depth < parameters_.size(); ++depth) {
        const std::span verdicts(verdicts_at(depth, row), joined_[depth].size());
        const auto open = [](std::uint8_t each) { return (each & VerdictTable::rejects) == 0; };
        const auto choices = static_cast<std::size_t>(std::ranges::count_if(verdicts, open));
        if (choices == 0) {
            return 0;
        }
        std::size_t value = 0;
        for (std::size_t skip = random() % choices; !open(verdicts[value]) || skip-- > 0;) {
            ++value;
        }
        row[parameters_[depth]] = static_cast<ValueIndex>(value);
        verdict |= verdicts[value];
        weight *= static_cast<double>(choices);
    }
    if (verdict != VerdictTable::passes) {
        report_fault(row);
    }
    return weight;
}

void Component::estimate() {
    std::mt19937_64 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the estimate must be the same on every run
    Row row(rules_.parameters.size());
    double total = 0;
    double found = 0;
    double descents = 0;
    const std::uint64_t stop = tests_ + SpaceLimits{}.tests / 2;
    for (; found < 10'000 && tests_ < stop; ++descents) {
        const double weight = descend(row, random);
        if (weight > 0 && found++ == 0) {
            first_found_ = row;
        }
        total += weight;
        weight_cap_ = std::max(weight_cap_, weight);
    }
    if (found > 0) {
        // Accepting a row with probability weight / cap makes sampling uniform. This bounds the rejection cost.
        weight_cap_ = std::min(weight_cap_, 8 * total / found);
        count_ = std::max(count_, total / descents);
    }
}

bool Component::valid(RowView row) const {
    if (!complete_) {
        const std::lock_guard lock(mutex_);
        for (std::size_t depth = 0; depth < parameters_.size(); ++depth) {
            if (verdicts_at(depth, row)[row[parameters_[depth]]] != VerdictTable::passes) {
                return false;
            }
        }
        return true;
    }
    std::span<const Branch> siblings = levels_[0];
    for (std::size_t depth = 0;; ++depth) {
        const ValueIndex value = row[parameters_[depth]];
        const auto found = std::ranges::lower_bound(siblings, value, {}, &Branch::value);
        if (found == siblings.end() || found->value != value || depth + 1 == levels_.size()) {
            return found != siblings.end() && found->value == value;
        }
        const std::size_t begin = &*found == levels_[depth].data() ? 0 : (&*found - 1)->children_end;
        siblings = std::span(levels_[depth + 1]).subspan(begin, found->children_end - begin);
    }
}

void Component::write_leaf(std::size_t leaf, Row& row) const {
    for (std::size_t depth = levels_.size(); depth-- > 0;) {
        row[parameters_[depth]] = levels_[depth][leaf].value;
        if (depth > 0) {
            const std::vector<Branch>& parents = levels_[depth - 1];
            leaf = static_cast<std::size_t>(std::ranges::upper_bound(parents, leaf, {}, &Branch::children_end) -
                                            parents.begin());
        }
    }
}

void Component::write_first(Row& row) const {
    if (!levels_.back().empty()) {
        write_leaf(0, row);
        return;
    }
    for (const std::size_t parameter : parameters_) {
        row[parameter] = first_found_.at(parameter);
    }
}

bool Component::write_random(Row& row, std::mt19937_64& random) const {
    if (!first_found_.empty()) {
        const std::lock_guard lock(mutex_);
        for (int attempt = 0; attempt < 256; ++attempt) {
            if (descend(row, random) > weight_cap_ * std::generate_canonical<double, 53>(random)) {
                return true;
            }
        }
    }
    if (levels_.back().empty()) {
        return false;
    }
    write_leaf(random() % levels_.back().size(), row);
    return true;
}

std::vector<ValueIndex> list_rows(const std::deque<Component>& components, std::size_t width, std::size_t count) {
    return Lister(components, width, count).list();
}

} // namespace gputune
