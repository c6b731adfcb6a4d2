#include "profiler/job/expression/expression.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/expression/interpreter.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// Adds the expression's place, text and input values to any fault.
template <class Use>
auto interpret(const Expression& expression, const Scope& scope, Use use) {
    try {
        Interpreter interpreter(expression, scope, {}, {});
        return use(interpreter);
    } catch (const ExpressionFault& fault) {
        Config used;
        for (const std::string& name : expression.names()) {
            if (const auto* value = std::get_if<Value>(scope.find(name))) {
                used.push_back({name, *value});
            }
        }
        expression.fail(used.empty() ? fault.what() : fmt::format("with {}, {}", to_string(used), fault.what()));
    }
}

} // namespace

Scope& Scope::set(const std::string& name, Value value) {
    meanings_.insert_or_assign(name, std::move(value));
    return *this;
}

Scope& Scope::set_list(const std::string& name, std::vector<Value> values) {
    meanings_.insert_or_assign(name, std::move(values));
    return *this;
}

Scope& Scope::set_array(const std::string& name, ArrayView array) {
    meanings_.insert_or_assign(name, array);
    return *this;
}

Scope& Scope::add(const Config& settings) {
    for (const Setting& setting : settings) {
        set(setting.name, setting.value);
    }
    return *this;
}

const Scope::Meaning* Scope::find(std::string_view name) const {
    const auto found = meanings_.find(name);
    return found == meanings_.end() ? nullptr : &found->second;
}

std::vector<std::string> Scope::names() const {
    std::vector<std::string> found;
    found.reserve(meanings_.size());
    for (const auto& entry : meanings_) {
        found.push_back(entry.first);
    }
    return found;
}

Expression::Expression() : Expression("0", "") {}

Expression::Expression(std::string text, std::string place) {
    const auto syntax = std::make_shared<Syntax>(Syntax{std::move(text), std::move(place)});
    syntax_ = syntax;
    try {
        parse(*syntax);
    } catch (const ExpressionFault& fault) {
        fail(fault.what());
    }
}

Expression Expression::constant(const Value& value, std::string place) {
    const bool token = std::holds_alternative<std::string>(value);
    Expression result;
    result.syntax_ = std::make_shared<Syntax>(
        Syntax{token ? "'" + to_string(value) + "'" : to_string(value), std::move(place), {Node{.value = value}}});
    return result;
}

const std::string& Expression::text() const {
    return syntax_->text;
}

const std::string& Expression::place() const {
    return syntax_->place;
}

const std::vector<std::string>& Expression::names() const {
    return syntax_->names;
}

bool Expression::uses(std::string_view name) const {
    return std::ranges::find(names(), name) != names().end();
}

void Expression::check_names(const std::vector<std::string>& known) const {
    for (const std::string& name : names()) {
        if (std::ranges::find(known, name) == known.end() && standard_constant(name) == nullptr) {
            fail(fmt::format("unknown name '{}'{}", name, spelling_hint(name, known)));
        }
    }
}

Value Expression::value(const Scope& scope) const {
    return interpret(*this, scope, [](Interpreter& it) { return it.value_of(it.evaluate({}, 1)); });
}

std::int64_t Expression::integer(const Scope& scope) const {
    return interpret(*this, scope, [](Interpreter& it) {
        ColumnStorage unused;
        return whole_numbers(it.evaluate({}, 1), "the result", {}, unused).common.integer;
    });
}

double Expression::number(const Scope& scope) const {
    return interpret(*this, scope, [](Interpreter& it) {
        const Column result = it.evaluate({}, 1);
        if (result.kind == CellKind::token) {
            throw ExpressionFault("the result is text, not a number");
        }
        return result.kind == CellKind::real ? result.common.real : static_cast<double>(result.common.integer);
    });
}

bool Expression::truth(const Scope& scope) const {
    return interpret(*this, scope, [](Interpreter& it) { return it.evaluate({}, 1).is_true(0); });
}

std::vector<Value> Expression::values(const Scope& scope) const {
    return interpret(*this, scope, [](Interpreter& it) { return it.items(); });
}

void Expression::fail(std::string_view cause) const {
    constexpr std::size_t shown = 160;
    const std::string_view whole = trim(text());
    throw InputError("{}{}in `{}{}`: {}", place(), place().empty() ? "" : ": ", whole.substr(0, shown),
                     whole.size() > shown ? "..." : "", cause);
}

} // namespace gputune
