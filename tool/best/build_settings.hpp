#pragma once

// A chosen configuration in the forms that builds and scripts take.

#include "tool/best/choice.hpp"

namespace gputune {

struct LaunchSettings {
    std::string kernel; ///< With its template arguments filled in.
    Extent grid{};
    Extent block{};
    std::int64_t shared = 0;

    bool operator==(const LaunchSettings&) const = default;
};

/// Worked out for the size that was asked for, whatever size the choice was tuned at.
struct BuildSettings {
    BuildSettings(const Subject& subject, const Choice& chosen);

    Context context;
    Choice choice;
    Config parameters;         ///< The job's own, without the device's.
    std::vector<Macro> macros; ///< The job's defines, and the parameters that reach the source as macros.
    std::vector<std::string> options;
    std::vector<LaunchSettings> launches; ///< One for each step, however often it repeats.
};

Json settings_json(const BuildSettings& settings);
/// -D flags on one line, quoted for a shell only where a value needs it.
std::string settings_flags(const BuildSettings& settings);
/// The same as #define lines.
std::string settings_macros(const BuildSettings& settings);
/// constexpr values in a namespace. Of several cases, each has a namespace of its own inside that one.
std::string settings_header(const std::vector<BuildSettings>& cases, std::string name_space);

} // namespace gputune
