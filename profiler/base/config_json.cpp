#include "profiler/base/config_json.hpp"

#include "profiler/base/error.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace gputune {

Json value_to_json(const Value& value) {
    // JSON has no NaN or infinity, and the library would write null. The sign distinguishes them from tokens.
    if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) {
        return std::isnan(*real) ? "+nan" : *real > 0 ? "+inf" : "-inf";
    }
    return std::visit([](const auto& held) { return Json(held); }, value);
}

Json config_to_json(const Config& config) {
    Json json = Json::object();
    for (const Setting& setting : config) {
        json[setting.name] = value_to_json(setting.value);
    }
    return json;
}

Value value_from_json(const Json& json) {
    if (json.is_boolean()) {
        return std::int64_t{json.get<bool>() ? 1 : 0};
    }
    if (json.is_number_integer()) {
        return json.get<std::int64_t>();
    }
    if (json.is_number_float()) {
        return json.get<double>();
    }
    if (json.is_string()) {
        const std::string text = json;
        return text == "+inf" || text == "-inf" || text == "+nan" ? Value(std::stod(text)) : Value(text);
    }
    throw InputError("a parameter's value is a number or a string, but this is {}", json_text(json));
}

Config config_from_json(const Json& json) {
    Config config;
    for (const auto& [name, value] : json.items()) {
        config.push_back({name, value_from_json(value)});
    }
    return config;
}

std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace gputune
