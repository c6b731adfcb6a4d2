#pragma once

// A winner in the forms that builds and scripts take.

#include "tuner/engine/best/best.hpp"

namespace gputune {

Json settings_json(const BuildSettings& settings);
/// The flags on one line, quoted for a shell only where a value needs it.
std::string settings_flags(const BuildSettings& settings);
/// constexpr values in a namespace, with a nested namespace per case if there are several.
std::string settings_header(const std::vector<BuildSettings>& cases, std::string name_space);

} // namespace gputune
