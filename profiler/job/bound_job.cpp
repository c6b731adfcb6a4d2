#include "profiler/job/bound_job.hpp"

#include "profiler/base/error.hpp"
#include "profiler/device/occupancy.hpp"
#include "profiler/job/job_limits.hpp"

#include <algorithm>

namespace gputune {
namespace {

void tidy_stream_counts(Parameter& parameter, const std::string& place) {
    constexpr std::int64_t max_streams = 1024;
    std::vector<Value> counts;
    for (const Value& value : parameter.values) {
        const auto* count = std::get_if<std::int64_t>(&value);
        if (count == nullptr || *count < 1 || *count > max_streams) {
            throw InputError("{}: 'streams' is auto, or whole numbers from 1 to {}, and not {}", place, max_streams,
                             to_string(value));
        }
        if (std::ranges::count(counts, value) == 0) {
            counts.push_back(value);
        }
    }
    parameter.values = counts;
}

void bind_parameters(BoundJob& bound) {
    for (const ParameterSpec& spec : bound.job->parameters) {
        Parameter& parameter = bound.parameters.emplace_back(bind_parameter(spec, bound.scope));
        if (bound.tunes_streams && spec.name == streams_parameter) {
            tidy_stream_counts(parameter, spec.place);
        }
        const auto setting = std::ranges::find(bound.job->defaults, spec.name, &NamedExpression::name);
        if (setting == bound.job->defaults.end()) {
            continue;
        }
        const Value wanted = setting->value.value(bound.scope);
        const auto listed = std::ranges::find(parameter.values, whole_as_integer(wanted), whole_as_integer);
        if (listed == parameter.values.end()) {
            throw InputError("{}: the default {}={} is not among the parameter's values; add it to them",
                             setting->value.place(), spec.name, to_string(wanted));
        }
        bound.default_config.push_back({spec.name, *listed});
    }
}

BoundJob bind_case(const std::shared_ptr<const Job>& job, const std::vector<NamedExpression>& changes,
                   const DeviceInfo& device) {
    BoundJob bound{.job = job, .name = job->name, .device_kind = device.kind, .scope = device_scope(device)};
    std::vector<NamedExpression> constants = job->constants;
    for (const NamedExpression& change : changes) {
        const auto replaced = std::ranges::find(constants, change.name, &NamedExpression::name);
        (replaced == constants.end() ? constants.emplace_back() : *replaced) = change;
    }
    bound.constants = evaluate_constants(constants, bound.scope);
    bound.formulas = std::move(constants);
    Config label;
    for (const Setting& constant : bound.constants) {
        if (std::ranges::any_of(job->cases, [&](const std::vector<NamedExpression>& one_case) {
                return std::ranges::count(one_case, constant.name, &NamedExpression::name) > 0;
            })) {
            label.push_back(constant);
        }
    }
    bound.case_name = to_string(label);
    bound.constraints = job->constraints;
    bound.tunes_streams = job->streams.has_value();
    bind_parameters(bound);
    return bound;
}

} // namespace

Parameter bind_parameter(const ParameterSpec& spec, const Scope& scope) {
    Parameter parameter{spec.name};
    for (const Expression& expression : spec.values) {
        std::ranges::move(expression.values(scope), std::back_inserter(parameter.values));
        if (parameter.values.size() > job_limits::parameter_values) {
            throw InputError("{}: {} has more values than the limit of {}", spec.place, spec.name,
                             job_limits::parameter_values);
        }
    }
    if (parameter.values.empty()) {
        throw InputError("{}: the parameter {} has no values", spec.place, spec.name);
    }
    return parameter;
}

Scope device_scope(const DeviceInfo& device) {
    const std::pair<std::string, std::int64_t> facts[] = {
        {"gpu", device.kind == DeviceKind::cpu ? 0 : 1},
        {"sms", device.sms},
        {"warp_size", device.warp_size},
        {"max_threads", device.max_threads_per_block},
        {"max_threads_per_sm", device.max_threads_per_sm},
        {"registers_per_sm", device.registers_per_sm},
        {"max_shared", device.max_shared},
        {"shared_per_sm", device.shared_per_sm},
        {"cache_bytes", device.cache_bytes},
        {"memory_bytes", device.memory_bytes},
        {"cc", capability_of(device.architecture)},
    };
    Scope scope;
    for (const auto& [name, value] : facts) {
        scope.set("device." + name, value);
    }
    return scope;
}

std::vector<BoundJob> bind_job(const Job& job, const DeviceInfo& device) {
    const auto shared = std::make_shared<const Job>(job);
    if (job.cases.empty()) {
        return {bind_case(shared, {}, device)};
    }
    std::vector<BoundJob> cases;
    for (const std::vector<NamedExpression>& changes : job.cases) {
        BoundJob bound = bind_case(shared, changes, device);
        // --set can make cases equal.
        if (std::ranges::count(cases, bound.case_name, &BoundJob::case_name) == 0) {
            cases.push_back(std::move(bound));
        }
    }
    return cases;
}

Config evaluate_constants(const std::vector<NamedExpression>& constants, Scope& scope) {
    const auto known = [&](const std::string& name) {
        return scope.find(name) != nullptr || std::ranges::count(constants, name, &NamedExpression::name) == 0;
    };
    // Each pass evaluates the constants whose dependencies are known.
    for (bool progress = true; progress;) {
        progress = false;
        for (const NamedExpression& constant : constants) {
            if (!known(constant.name) && std::ranges::all_of(constant.value.names(), known)) {
                scope.set(constant.name, constant.value.value(scope));
                progress = true;
            }
        }
    }
    Config values;
    for (const NamedExpression& constant : constants) {
        if (!known(constant.name)) {
            constant.value.fail(fmt::format("'{}' is defined in a circle of constants", constant.name));
        }
        values.push_back({constant.name, std::get<Value>(*scope.find(constant.name))});
    }
    return values;
}

BoundJob bind_at(const Job& job, const Config& constants, const DeviceInfo& device) {
    const auto differs = [&](const Setting& own) {
        const Value* wanted = find_setting(constants, own.name);
        return wanted != nullptr && whole_as_integer(*wanted) != whole_as_integer(own.value);
    };
    BoundJob bound = std::ranges::min(
        bind_job(job, device), {}, [&](const BoundJob& one) { return std::ranges::count_if(one.constants, differs); });
    // A derived constant is pinned only if it still differs after the independent constants are set.
    const std::vector<NamedExpression> written = bound.formulas;
    for (const bool derived : {false, true}) {
        const auto is_constant = [&](const std::string& name) {
            return find_setting(bound.constants, name) != nullptr;
        };
        std::vector<NamedExpression> changes = bound.formulas;
        for (std::size_t index = 0; index < changes.size(); ++index) {
            if (differs(bound.constants[index]) &&
                (derived || std::ranges::none_of(changes[index].value.names(), is_constant))) {
                changes[index].value = Expression::constant(*find_setting(constants, changes[index].name));
            }
        }
        bound = std::ranges::any_of(bound.constants, differs) ? bind_case(bound.job, changes, device) : bound;
    }
    bound.formulas = written;
    return bound;
}

} // namespace gputune
