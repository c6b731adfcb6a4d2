#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gputune {

/// What a parameter or constant can be: a number, or a token such as a type's name.
using Value = std::variant<std::int64_t, double, std::string>;

struct Setting {
    std::string name;
    Value value;

    bool operator==(const Setting&) const = default;
};

/// One value for each parameter, in the order in which the job lists them.
using Config = std::vector<Setting>;

struct Parameter {
    std::string name;
    std::vector<Value> values;
};

/// Formats as a C++ literal: a whole float keeps its ".0".
std::string to_string(const Value& value);
/// "BLOCK=256 COARSEN=2"
std::string to_string(const Config& config);
/// Null when the configuration has no such name.
const Value* find_setting(const Config& config, std::string_view name);

/// Converts 4.0 to 4. Any other value is unchanged.
Value whole_as_integer(const Value& value);

/// Keeps keys in insertion order, for human readers.
using Json = nlohmann::ordered_json;

Json value_to_json(const Value& value);
Json config_to_json(const Config& config);
/// Booleans become 0 and 1. Throws InputError for a list, an object or null.
Value value_from_json(const Json& json);
Config config_from_json(const Json& json);
/// Bytes that are not UTF-8, as in a compiler's log, become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

} // namespace gputune
