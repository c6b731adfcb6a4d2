#include "tuner/space/verdict_table.hpp"

#include <algorithm>

namespace gputune {
namespace {

constexpr double most_kept = 1 << 22;

std::vector<std::string> input_names(const SpaceRules& rules, const Constraint& constraint) {
    std::vector<std::string> names;
    names.reserve(constraint.parameters.size());
    for (const std::size_t parameter : constraint.parameters) {
        names.push_back(rules.parameters[parameter].name);
    }
    return names;
}

} // namespace

VerdictTable::VerdictTable(const SpaceRules& rules, const Constraint& constraint, bool in_order)
    : interpreter_(constraint.expression, rules.fixed, input_names(rules, constraint), {.evaluations = max_lanes}),
      cost_(constraint.expression.syntax().nodes.size()), inputs_(constraint.parameters.size()) {
    double product = 1;
    for (const std::size_t parameter : constraint.parameters) {
        Axis& axis = axes_.emplace_back(Axis{.parameter = parameter});
        for (const Value& value : rules.parameters[parameter].values) {
            axis.values.push_back(interpreter_.column_of(value));
        }
        product *= static_cast<double>(axis.values.size());
    }
    keeps_all_ = product <= most_kept;

    const std::size_t widest = in_order || keeps_all_ ? max_lanes : 0;
    for (outer_ = axes_.size(); outer_ > 0; --outer_) {
        Axis& axis = axes_[outer_ - 1];
        if (outer_ < axes_.size() && block_size_ * axis.values.size() > widest) {
            break;
        }
        axis.stride = block_size_;
        block_size_ *= axis.values.size();
    }
    std::size_t blocks = 1;
    for (std::size_t at = axes_.size(); at-- > 0;) {
        Axis& axis = axes_[at];
        if (at < outer_) {
            axis.stride = keeps_all_ ? blocks : 0;
            blocks *= keeps_all_ ? axis.values.size() : 1;
            continue;
        }
        for (std::size_t lane = 0; lane < block_size_; ++lane) {
            const Column& value = axis.values[lane / axis.stride % axis.values.size()];
            axis.cells.push_back(value.common);
            mixed_kinds_ |= value.kind != axis.values[0].kind;
        }
    }
    blocks_.resize(blocks);
}

const std::uint8_t* VerdictTable::verdicts(RowView row, std::uint64_t& tests) {
    std::size_t number = 0;
    bool stale = false;
    for (std::size_t at = 0; at < outer_; ++at) {
        const std::size_t parameter = axes_[at].parameter;
        number += row[parameter] * axes_[at].stride;
        stale |= !last_row_.empty() && last_row_[parameter] != row[parameter];
    }
    std::vector<std::uint8_t>& block = blocks_[number];
    if (block.empty() || stale) {
        block.resize(block_size_);
        evaluate_block(row, block.data(), tests);
        if (!keeps_all_) {
            last_row_.assign(row.begin(), row.end());
        }
    }
    std::size_t offset = 0;
    for (std::size_t at = outer_; at + 1 < axes_.size(); ++at) {
        offset += row[axes_[at].parameter] * axes_[at].stride;
    }
    return block.data() + offset;
}

void VerdictTable::evaluate_block(RowView row, std::uint8_t* block, std::uint64_t& tests) {
    for (std::size_t at = 0; at < outer_; ++at) {
        inputs_[at] = axes_[at].values[row[axes_[at].parameter]];
    }
    const std::size_t batch = mixed_kinds_ ? 1 : max_lanes;
    for (std::size_t first = 0; first < block_size_; first += batch) {
        evaluate_lanes(first, std::min(batch, block_size_ - first), block, tests);
    }
}

void VerdictTable::evaluate_lanes(std::size_t first, std::size_t count, std::uint8_t* block, std::uint64_t& tests) {
    // The rough cost of an exception, in units of testing one value.
    constexpr std::uint64_t cost_of_throwing = 1000;
    tests += cost_ * (2 + count / 16);
    for (std::size_t at = outer_; at < axes_.size(); ++at) {
        const Axis& axis = axes_[at];
        inputs_[at] = axis.values[first / axis.stride % axis.values.size()];
        inputs_[at].cells = count > 1 ? &axis.cells[first] : nullptr;
    }
    try {
        const Column result = interpreter_.evaluate(inputs_, count);
        for (std::size_t lane = 0; lane < count; ++lane) {
            block[first + lane] = result.is_true(lane) ? passes : rejects;
        }
    } catch (const ExpressionFault&) {
        tests += cost_of_throwing;
        block[first] = faults;
        for (std::size_t lane = 0; count > 1 && lane < count; ++lane) {
            evaluate_lanes(first + lane, 1, block, tests);
        }
    }
}

} // namespace gputune
