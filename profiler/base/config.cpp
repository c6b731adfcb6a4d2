#include "profiler/base/config.hpp"

#include <fmt/core.h>

#include "profiler/base/error.hpp"
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace gputune {

std::string to_string(const Value& value) {
    if (const auto* token = std::get_if<std::string>(&value)) {
        return *token;
    }
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return std::to_string(*integer);
    }
    const std::string text = fmt::format("{}", std::get<double>(value));
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string to_string(const Config& config) {
    std::string text;
    for (const Setting& setting : config) {
        text += (text.empty() ? "" : " ") + setting.name + "=" + to_string(setting.value);
    }
    return text;
}

const Value* find_setting(const Config& config, std::string_view name) {
    const auto found = std::ranges::find(config, name, &Setting::name);
    return found == config.end() ? nullptr : &found->value;
}

Value whole_as_integer(const Value& value) {
    const double* number = std::get_if<double>(&value);
    const bool whole = number != nullptr && *number == std::trunc(*number) && std::abs(*number) < 0x1p53;
    return whole ? Value(static_cast<std::int64_t>(*number)) : value;
}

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
