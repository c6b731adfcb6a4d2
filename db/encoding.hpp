#pragma once

// The JSON encoding of the store's columns. Lock files and reports use the same encoding.

#include "profiler/base/config.hpp"
#include "profiler/device/trial.hpp"

namespace gputune {

Json steps_to_json(const std::vector<StepFacts>& steps);
/// The device's kind, architecture, driver, compiler and timer.
Json setup_to_json(const DeviceInfo& device);
/// The sizes and limits of a device, without its names.
Json properties_to_json(const DeviceInfo& device);
void read_properties(const Json& json, DeviceInfo& device);

std::string_view name_of(DeviceKind kind);
DeviceKind device_kind_named(std::string_view name);
Status status_named(std::string_view name);
Cause cause_named(std::string_view name);
std::vector<StepFacts> steps_from_json(const Json& json);

std::string encode(const Config& config);
std::string encode(const std::vector<Config>& configs);
std::string encode(const std::vector<Parameter>& parameters);
std::string encode(const std::vector<std::string>& words);
std::string encode(const std::vector<double>& numbers);
std::string encode(const std::vector<StepFacts>& steps);
std::string encode_properties(const DeviceInfo& device);

// These throw SystemError for text that the store would not have written.
Config decode_config(std::string_view text);
std::vector<Config> decode_configs(std::string_view text);
std::vector<Parameter> decode_parameters(std::string_view text);
std::vector<std::string> decode_words(std::string_view text);
std::vector<double> decode_numbers(std::string_view text);
std::vector<StepFacts> decode_steps(std::string_view text);
void decode_properties(std::string_view text, DeviceInfo& device);

} // namespace gputune
