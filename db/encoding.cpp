#include "db/encoding.hpp"

#include "profiler/base/error.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

constexpr std::array<std::string_view, 3> device_kind_names = {"cuda", "cpu", "replay"};

template <class Step, class Visitor>
void visit_step(Step& step, Visitor field) {
    field("kernel", step.kernel);
    field("grid", step.grid);
    field("block", step.block);
    field("shared", step.dynamic_shared);
    field("static_shared", step.resources.static_shared);
    field("registers", step.resources.registers);
    field("local_bytes", step.resources.local_bytes);
    field("spill_bytes", step.resources.spill_bytes);
    field("barriers", step.resources.barriers);
    field("max_threads", step.resources.max_threads);
    field("occupancy", step.occupancy);
    field("time_ms", step.time_ms);
}

template <class Info, class Visitor>
void visit_properties(Info& device, Visitor field) {
    field("sms", device.sms);
    field("warp_size", device.warp_size);
    field("max_threads_per_block", device.max_threads_per_block);
    field("max_threads_per_sm", device.max_threads_per_sm);
    field("registers_per_sm", device.registers_per_sm);
    field("max_block", device.max_block);
    field("max_grid", device.max_grid);
    field("max_shared", device.max_shared);
    field("shared_per_sm", device.shared_per_sm);
    field("reserved_shared", device.reserved_shared);
    field("cache_bytes", device.cache_bytes);
    field("memory_bytes", device.memory_bytes);
    field("copy_engines", device.copy_engines);
    field("clock_hz", device.clock_hz);
    field("rated_bytes_per_second", device.rated_bytes_per_second);
}

auto writer_to(Json& json) {
    return [&json](const char* name, const auto& value) { json[name] = value; };
}

/// A missing field keeps its default, so that fields can be added without a migration.
auto reader_of(const Json& json) {
    return [&json](const char* name, auto& value) {
        if (const auto found = json.find(name); found != json.end() && !found->is_null()) {
            found->get_to(value);
        }
    };
}

template <class Convert>
auto decoded(std::string_view text, Convert convert) {
    try {
        return convert(Json::parse(text));
    } catch (const std::exception& error) {
        throw SystemError("the store holds a value that gputune did not write, '{}': {}", text.substr(0, 80),
                          error.what());
    }
}

/// Version 0.1.0 stored non-finite numbers as null. The value is lost, so null reads as a token that matches no job's
/// value, and the rest of the store still opens.
Json with_nulls_named(Json json) {
    if (json.is_structured()) {
        for (Json& item : json) {
            item = with_nulls_named(std::move(item));
        }
    }
    return json.is_null() ? Json("not finite") : std::move(json);
}

template <class Enumeration, std::size_t Count>
Enumeration named(const std::array<std::string_view, Count>& names, std::string_view name, std::string_view what) {
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw SystemError("'{}' is not a {} that gputune knows", name, what);
    }
    return static_cast<Enumeration>(found - names.begin());
}

} // namespace

Json steps_to_json(const std::vector<StepFacts>& steps) {
    Json json = Json::array();
    for (const StepFacts& step : steps) {
        visit_step(step, writer_to(json.emplace_back()));
    }
    return json;
}

Json setup_to_json(const DeviceInfo& device) {
    return {{"kind", name_of(device.kind)},
            {"architecture", device.architecture},
            {"driver", device.driver},
            {"compiler", device.compiler},
            {"timer", device.timer}};
}

Json properties_to_json(const DeviceInfo& device) {
    Json json;
    visit_properties(device, writer_to(json));
    return json;
}

void read_properties(const Json& json, DeviceInfo& device) {
    visit_properties(device, reader_of(json));
}

std::string_view name_of(DeviceKind kind) {
    return device_kind_names.at(static_cast<std::size_t>(kind));
}

DeviceKind device_kind_named(std::string_view name) {
    return named<DeviceKind>(device_kind_names, name, "kind of device");
}

Status status_named(std::string_view name) {
    return named<Status>(status_names, name, "status");
}

Cause cause_named(std::string_view name) {
    return name.empty() ? Cause::unknown : named<Cause>(cause_names, name, "cause of failure");
}

std::vector<StepFacts> steps_from_json(const Json& json) {
    std::vector<StepFacts> steps;
    for (const Json& step : json) {
        visit_step(steps.emplace_back(), reader_of(step));
    }
    return steps;
}

std::string encode(const Config& config) {
    return json_text(config_to_json(config));
}

std::string encode(const std::vector<Config>& configs) {
    Json json = Json::array();
    std::ranges::transform(configs, std::back_inserter(json), config_to_json);
    return json_text(json);
}

std::string encode(const std::vector<Parameter>& parameters) {
    Json json = Json::object();
    for (const Parameter& parameter : parameters) {
        std::ranges::transform(parameter.values, std::back_inserter(json[parameter.name]), value_to_json);
    }
    return json_text(json);
}

std::string encode(const std::vector<std::string>& words) {
    return json_text(words);
}

std::string encode(const std::vector<double>& numbers) {
    return json_text(numbers);
}

std::string encode(const std::vector<StepFacts>& steps) {
    return json_text(steps_to_json(steps));
}

std::string encode_properties(const DeviceInfo& device) {
    return json_text(properties_to_json(device));
}

Config decode_config(std::string_view text) {
    return decoded(text, [](Json json) { return config_from_json(with_nulls_named(std::move(json))); });
}

std::vector<Config> decode_configs(std::string_view text) {
    return decoded(text, [](const Json& json) {
        std::vector<Config> configs;
        std::ranges::transform(with_nulls_named(json), std::back_inserter(configs), config_from_json);
        return configs;
    });
}

std::vector<Parameter> decode_parameters(std::string_view text) {
    return decoded(text, [](const Json& json) {
        std::vector<Parameter> parameters;
        for (const auto& [name, values] : json.items()) {
            parameters.push_back({name, {}});
            std::ranges::transform(with_nulls_named(values), std::back_inserter(parameters.back().values),
                                   value_from_json);
        }
        return parameters;
    });
}

std::vector<std::string> decode_words(std::string_view text) {
    return decoded(text, [](const Json& json) { return json.get<std::vector<std::string>>(); });
}

std::vector<double> decode_numbers(std::string_view text) {
    return decoded(text, [](const Json& json) { return json.get<std::vector<double>>(); });
}

std::vector<StepFacts> decode_steps(std::string_view text) {
    return decoded(text, steps_from_json);
}

void decode_properties(std::string_view text, DeviceInfo& device) {
    decoded(text, [&](const Json& json) { read_properties(json, device); });
}

} // namespace gputune
