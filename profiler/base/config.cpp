#include "profiler/base/config.hpp"

#include <fmt/core.h>

#include <algorithm>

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

} // namespace gputune
