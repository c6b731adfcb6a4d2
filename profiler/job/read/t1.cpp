#include "profiler/job/read/t1.hpp"

#include "profiler/job/bound_job.hpp"
#include "profiler/job/expression/lexer.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/source_text.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

/// A bare word in a list, or as a Default, is the text itself.
Expression t1_value(const YamlNode& node, bool is_text) {
    return is_text ? Expression::constant(node.text(), node.place()) : Expression(node.text(), node.place());
}

/// 1e3 and 32.0 would reach the source as doubles. A list with a fraction is kept, since real files have such lists.
void make_whole_numbers_integers(ParameterSpec& spec) {
    std::vector<Expression> integers;
    const std::vector<Value> values = bind_parameter(spec, {}).values;
    if (std::ranges::none_of(values, [](const Value& value) { return std::holds_alternative<double>(value); })) {
        return;
    }
    for (const Value& value : values) {
        const Value whole = whole_as_integer(value);
        if (!std::holds_alternative<std::int64_t>(whole)) {
            return;
        }
        integers.push_back(Expression::constant(whole, spec.place));
    }
    spec.values = std::move(integers);
}

void read_t1_parameter(const YamlNode& node, Job& job, T1Context& context) {
    check_t1_keys(node, {"Name", "Type", "Values", "Default"});
    const std::string& name = node.at("Name").text();
    if (!is_identifier(name) || context.find_parameter(name) != nullptr) {
        node.fail("'{}' {}", name,
                  is_identifier(name) ? "is a parameter twice; remove one" : "cannot be a macro's name");
    }
    const YamlNode* const type = find_t1_key(node, "Type");
    const bool is_text = type != nullptr && type->text() == "string";
    const YamlNode& values = node.at("Values");
    ParameterSpec& spec = job.parameters.emplace_back(ParameterSpec{name, values.place(), {}, true});
    for (const YamlNode& item : values.items()) {
        spec.values.push_back(t1_value(item, is_text && values.kind == YamlNode::Kind::list));
    }
    if (type != nullptr && (type->text() == "int" || type->text() == "uint")) {
        make_whole_numbers_integers(spec);
    }
    context.parameters.push_back(bind_parameter(spec, {}));
    if (const YamlNode* usual = find_t1_key(node, "Default"); usual != nullptr && usual->items().size() == 1) {
        job.defaults.push_back({name, t1_value(usual->items()[0], is_text)});
    }
}

/// Neither tuner reads `Default`, so real files have defaults that break their own constraints. These are dropped.
void drop_impossible_defaults(Job& job, const T1Context& context) {
    Scope scope;
    std::erase_if(job.defaults, [&](const NamedExpression& setting) {
        const Value value = setting.value.value({});
        Scope test = Scope({{"value", value}}).set_list("listed", context.find_parameter(setting.name)->values);
        if (Expression("value in listed", "").truth(test)) {
            scope.set(setting.name, value);
            return false;
        }
        job.notes.push_back(fmt::format("{}: the Default of {} is not among its Values, and is ignored",
                                        setting.value.place(), setting.name));
        return true;
    });
    for (const Parameter& parameter : context.parameters) {
        if (parameter.values.size() == 1) {
            scope.set(parameter.name, parameter.values[0]);
        }
    }
    const auto has_default = [&](const std::string& name) { return scope.find(name) != nullptr; };
    for (const Expression& condition : job.constraints) {
        if (!job.defaults.empty() && std::ranges::all_of(condition.names(), has_default) && !condition.truth(scope)) {
            job.notes.push_back(
                fmt::format("{}: the Defaults break `{}`, so the first valid configuration is the default",
                            condition.place(), condition.text()));
            job.defaults.clear();
        }
    }
}

void read_t1_budget(const YamlNode& node, Job& job) {
    const std::array limits = {&job.budget.seconds, &job.budget.trials, &job.budget.share};
    for (const YamlNode& item : node.items()) {
        const std::size_t kind =
            item.at("Type").choice({"TuningDuration", "ConfigurationCount", "ConfigurationFraction"});
        const YamlNode& amount = item.at("BudgetValue");
        const double value = Expression(amount.text(), amount.place()).number({});
        if (!std::isfinite(value) || value <= 0) {
            amount.fail("a budget must be above zero");
        }
        *limits.at(kind) = value;
    }
}

} // namespace

Job read_t1_job(const YamlNode& root) {
    check_t1_keys(root, {"ConfigurationSpace", "KernelSpecification", "Budget"});
    const YamlNode& space = root.at("ConfigurationSpace");
    check_t1_keys(space, {"TuningParameters", "Conditions"});

    Job job;
    T1Context context;
    const YamlNode& parameters = space.at("TuningParameters");
    parameters.check_count(job_limits::names, "parameters");
    for (const YamlNode& parameter : parameters.items()) {
        read_t1_parameter(parameter, job, context);
    }
    if (const YamlNode* conditions = find_t1_key(space, "Conditions")) {
        // A condition's Parameters list is often incomplete, so the names are taken from the expression.
        for (const YamlNode& condition : conditions->items()) {
            const YamlNode& expression = condition.at("Expression");
            job.constraints.emplace_back(expression.text(), expression.place());
        }
    }
    drop_impossible_defaults(job, context);
    if (const YamlNode* budget = find_t1_key(root, "Budget")) {
        read_t1_budget(*budget, job);
    }
    try {
        job.pipeline = read_t1_kernel(root.at("KernelSpecification"), context);
        job.constants = context.constants;
    } catch (const InputError& error) {
        job.cannot_run = error.what();
    }
    return job;
}

} // namespace gputune
