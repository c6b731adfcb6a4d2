#pragma once

#include "profiler/base/config.hpp"

#include <nlohmann/json_fwd.hpp>

namespace gputune {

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
