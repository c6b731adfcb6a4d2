#include "profiler/base/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

} // namespace gputune
