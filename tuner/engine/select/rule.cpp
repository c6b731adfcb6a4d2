#include "tuner/engine/select/rule.hpp"

#include "profiler/base/error.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/device/occupancy.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

/// A single value is written as is, since a token may not parse. A formula is written as a one-item list of its text.
Json formula_to_json(const Expression& formula) {
    const std::vector<Value> values = formula.names().empty() ? formula.values({}) : std::vector<Value>{};
    return values.size() == 1 ? value_to_json(values.front()) : Json::array({formula.text()});
}

Expression formula_from_json(const Json& json) {
    return json.is_array() ? Expression(json.at(0), "a stored job") : Expression::constant(value_from_json(json));
}

Json formulas_to_json(const std::vector<Expression>& formulas) {
    Json json = Json::array();
    std::ranges::transform(formulas, std::back_inserter(json), formula_to_json);
    return json;
}

std::vector<Expression> formulas_from_json(const Json& json) {
    std::vector<Expression> formulas;
    std::ranges::transform(json, std::back_inserter(formulas), formula_from_json);
    return formulas;
}

bool is_listed(const Value& value, const Parameter& parameter) {
    return std::ranges::find(parameter.values, whole_as_integer(value), whole_as_integer) != parameter.values.end();
}

bool is_among(const Config& config, const std::vector<Parameter>& parameters) {
    return std::ranges::all_of(parameters, [&](const Parameter& parameter) {
        const Value* value = find_setting(config, parameter.name);
        return value == nullptr || is_listed(*value, parameter);
    });
}

bool replaces(const Winner& later, const Winner& earlier) {
    return later.context.fingerprint != earlier.context.fingerprint ||
           (earlier.weakly_verified && !later.weakly_verified) || later.score < earlier.score ||
           is_among(earlier.config, later.searched);
}

/// The winner's values, and the defaults of parameters that it lacks. Nothing if it has none of the job's parameters.
std::optional<Config> completed(const Winner& winner, const Query& query) {
    if (!query.outline.default_config) {
        return winner.config;
    }
    Config config = *query.outline.default_config;
    bool overlaps = config.empty();
    for (Setting& setting : config) {
        if (const Value* value = find_setting(winner.config, setting.name)) {
            setting.value = *value;
            overlaps = true;
        }
    }
    const DeviceInfo& device = query.context.device;
    for (const Parameter& own : device.parameters) {
        const Value* value = find_setting(winner.config, own.name);
        config.push_back({own.name, value != nullptr && is_listed(*value, own) ? *value : own.values.front()});
    }
    // A stored device does not list its parameters. They are the only ones with a dot in their names.
    if (device.parameters.empty() && device.name == winner.context.device.name) {
        std::ranges::copy_if(winner.config, std::back_inserter(config),
                             [](const Setting& setting) { return setting.name.find('.') != std::string::npos; });
    }
    return overlaps ? std::optional(config) : std::nullopt;
}

std::optional<std::string> broken_device_limit(const Winner& winner, const Query& query, const Scope& scope) {
    const auto extent_of = [&](const std::vector<Expression>& axes) {
        Extent extent{1, 1, 1};
        for (std::size_t axis = 0; axis < std::min(axes.size(), extent.size()); ++axis) {
            extent[axis] = axes[axis].integer(scope);
        }
        return extent;
    };
    const std::vector<StepSpec>& steps = query.outline.steps;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const StepSpec& step = steps[index];
        // Registers depend on the architecture and the compiler, but static shared memory does not.
        const Resources resources{
            .static_shared = winner.steps.size() == steps.size() ? winner.steps[index].resources.static_shared : 0};
        if (step.repeat && step.repeat->integer(scope) <= 0) {
            continue;
        }
        if (auto reason = broken_launch_limit(
                {.grid = extent_of(step.grid), .block = extent_of(step.block), .shared = step.shared.integer(scope)},
                resources, query.context.device)) {
            return reason;
        }
    }
    return std::nullopt;
}

std::optional<std::string> why_unfit(const Config& config, const Winner& winner, const Query& query) {
    try {
        Scope scope = device_scope(query.context.device).add(query.context.constants);
        for (const ParameterSpec& spec : query.outline.parameters) {
            if (!is_among(config, {bind_parameter(spec, scope)})) {
                return fmt::format("the job does not list that value of {}", spec.name);
            }
        }
        scope.add(config);
        for (const Expression& constraint : query.outline.constraints) {
            if (!constraint.truth(scope)) {
                return fmt::format("it breaks `{}`, one of the job's constraints", constraint.text());
            }
        }
        return broken_device_limit(winner, query, scope);
    } catch (const InputError& error) {
        // The grid may be no whole number at this size, for instance.
        return error.what();
    }
}

} // namespace

Json outline_to_json(const JobOutline& outline) {
    Json json = Json::object();
    for (const auto& [name, formula] : outline.derived) {
        json["derived"][name] = formula.text();
    }
    for (const ParameterSpec& parameter : outline.parameters) {
        json["parameters"][parameter.name] = formulas_to_json(parameter.values);
    }
    if (outline.default_config) {
        json["default"] = config_to_json(*outline.default_config);
    }
    for (const Expression& constraint : outline.constraints) {
        json["constraints"].push_back(constraint.text());
    }
    for (const StepSpec& step : outline.steps) {
        json["steps"].push_back({{"grid", formulas_to_json(step.grid)},
                                 {"block", formulas_to_json(step.block)},
                                 {"shared", formula_to_json(step.shared)},
                                 {"repeat", step.repeat ? formula_to_json(*step.repeat) : Json(1)}});
    }
    return json;
}

JobOutline outline_from_json(const Json& json) {
    const Json none = Json::object();
    const auto part = [&](const char* key) -> const Json& { return json.contains(key) ? json.at(key) : none; };
    JobOutline outline;
    for (const auto& [name, text] : part("derived").items()) {
        outline.derived.push_back({name, Expression(text, "a stored job")});
    }
    for (const auto& [name, values] : part("parameters").items()) {
        outline.parameters.push_back({.name = name, .values = formulas_from_json(values)});
    }
    if (json.contains("default")) {
        outline.default_config = config_from_json(json.at("default"));
    }
    for (const Json& text : part("constraints")) {
        outline.constraints.emplace_back(text, "a stored job");
    }
    for (const Json& step : part("steps")) {
        outline.steps.push_back({.grid = formulas_from_json(step.at("grid")),
                                 .block = formulas_from_json(step.at("block")),
                                 .shared = formula_from_json(step.at("shared")),
                                 .repeat = formula_from_json(step.at("repeat"))});
    }
    return outline;
}

std::optional<Winner> choose(std::span<const Winner> winners, const Query& query, std::string* why_not) {
    const Config job_default = query.outline.default_config.value_or(Config{});
    const auto has_changed = [&](const Setting& then) {
        const Value* now = find_setting(job_default, then.name);
        return now != nullptr && *now != then.value;
    };
    std::vector<std::pair<ContextDistance, const Winner*>> ranked;
    for (const Winner& winner : winners) {
        auto& match =
            std::get<Match>(ranked.emplace_back(context_distance(winner.context, query.context), &winner).first);
        if (match == Match::exact && winner.job_default && std::ranges::any_of(*winner.job_default, has_changed)) {
            match = Match::stale;
        }
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
    std::optional<Winner> chosen;
    ContextDistance nearest;
    for (const auto& [distance, winner] : ranked) {
        if (chosen && (distance != nearest || !replaces(*winner, *chosen))) {
            continue;
        }
        std::optional<Config> config = completed(*winner, query);
        const auto unfit = config ? why_unfit(*config, *winner, query) : "the job has other parameters now";
        if (unfit && why_not != nullptr && why_not->empty()) {
            *why_not = fmt::format("the best of {} was {}, but {}", title_of(query.context), to_string(winner->config),
                                   *unfit);
        } else if (!unfit) {
            nearest = distance;
            chosen = *winner;
            chosen->config = std::move(*config);
            chosen->match = std::get<Match>(distance);
        }
    }
    if (chosen && why_not != nullptr) {
        why_not->clear();
    }
    return chosen;
}

std::string title_of(const std::string& job, const std::string& case_name) {
    return case_name.empty() ? job : fmt::format("{} ({})", job, case_name);
}

std::string describe_match(const std::optional<Winner>& winner, const Context& wanted) {
    if (!winner) {
        return title_of(wanted) + " has no stored best, or it has been withdrawn";
    }
    const Context& tuned = winner->context;
    const DeviceInfo& device = tuned.device;
    std::string why = "is stale: the job has changed";
    if (winner->match == Match::exact) {
        why = "was tuned for just this";
    } else if (winner->match == Match::other_size) {
        why = "was tuned at another size (" + to_string(tuned.constants) + ")";
    } else if (winner->match == Match::other_device) {
        why = "was tuned on another device (" + device.name + ")";
    } else if (tuned.source != wanted.source && tuned.source != wanted.verbatim_source) {
        why = "is stale: the source or a header has changed";
    } else if (!same_setup(device, wanted.device)) {
        why = fmt::format("is stale: it was tuned with {}, driver {} and timer {}", device.compiler, device.driver,
                          device.timer);
    } else if (match_of(tuned, wanted) == Match::exact) {
        why = "is stale: the default has changed";
    }
    return fmt::format("the best of {} {}", title_of(wanted), why);
}

DeviceInfo untuned_device(const std::string& name, std::optional<DeviceKind> kind, const DeviceInfo& like) {
    DeviceInfo device = !kind || kind == like.kind ? like
                        : kind == DeviceKind::cuda ? describe_architecture("sm_90")
                                                   : DeviceInfo{};
    device.name = name;
    return device;
}

std::optional<Winner> latest_winner(const Store& store, const Context& context) {
    return choose(stored_winners(store, {find_context(store, context).value_or(0), context}), {context});
}

} // namespace gputune
