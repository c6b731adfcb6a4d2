#include "tool/best/formats.hpp"

#include "profiler/base/text.hpp"
#include "tuner/engine/output_guard.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace gputune {
namespace {

/// Keywords and GCC's predefined macros, each with a space on both sides.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int "
    "linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename union unix unsigned using virtual void volatile wchar_t while "
    "xor xor_eq ";

std::string identifier_for(std::string name) {
    std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0) {
        name.insert(0, "_");
    }
    return reserved_words.find(" " + name + " ") != std::string_view::npos ? name + "_" : name;
}

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool plain = byte >= 0x20 && letter != '"' && letter != '\\' && letter != '?';
        literal += plain ? std::string(1, letter) : fmt::format("\\{:03o}", byte);
    }
    return literal + "\"";
}

std::string number_literal(const Value& value) {
    const auto* real = std::get_if<double>(&value);
    if (real == nullptr || std::isfinite(*real)) {
        return to_string(value);
    }
    return std::isnan(*real) ? "__builtin_nan(\"\")" : *real > 0 ? "__builtin_inf()" : "-__builtin_inf()";
}

std::string declaration(const Setting& setting) {
    const auto* integer = std::get_if<std::int64_t>(&setting.value);
    const auto* token = std::get_if<std::string>(&setting.value);
    const bool wide = integer != nullptr && !std::in_range<int>(*integer);
    const char* type = token != nullptr ? "const char*" : integer == nullptr ? "double" : wide ? "long long" : "int";
    return fmt::format("constexpr {} {} = {};\n", type, identifier_for(setting.name),
                       token != nullptr ? string_literal(*token) : number_literal(setting.value));
}

std::string declarations(const Config& settings) {
    std::string text;
    for (const Setting& setting : settings) {
        text += declaration(setting);
    }
    return text;
}

std::string in_namespace(const std::string& name, const std::string& body) {
    return fmt::format("namespace {0} {{\n{1}}} // namespace {0}\n", name, body);
}

std::string launch_declarations(const LaunchSettings& launch) {
    std::string text = declaration({"kernel", launch.kernel});
    for (const auto& [name, extent] : {std::pair("block", launch.block), std::pair("grid", launch.grid)}) {
        text += fmt::format("constexpr unsigned {0}_x = {1}, {0}_y = {2}, {0}_z = {3};\n", name, extent[0], extent[1],
                            extent[2]);
    }
    return text + fmt::format("constexpr unsigned shared_bytes = {};\n", launch.shared);
}

std::string case_declarations(const BuildSettings& settings) {
    Config parameters = settings.parameters;
    for (Setting& parameter : parameters) {
        parameter.name += parameter.name == "launch" || parameter.name == "tuned_for" ? "_" : "";
    }
    std::string text = declarations(parameters);
    for (std::size_t step = 0; step < settings.launches.size(); ++step) {
        text += in_namespace(settings.launches.size() == 1 ? "launch" : fmt::format("launch_{}", step),
                             launch_declarations(settings.launches[step]));
    }
    const Config about = {{"device", settings.context.device.name},
                          {"match", std::string(name_of(settings.winner.match))}};
    return text + in_namespace("tuned_for", declarations(about) +
                                                in_namespace("constants", declarations(settings.context.constants)));
}

} // namespace

Json settings_json(const BuildSettings& settings) {
    const Winner& winner = settings.winner;
    const bool exact = winner.match == Match::exact;
    Json json = {{"config", config_to_json(winner.config)},
                 {"match", name_of(winner.match)},
                 {"time_ms", exact ? Json(winner.time_ms.value) : Json()},
                 {"speedup", exact && winner.speedup ? Json(winner.speedup->value) : Json()},
                 {"macros", Json::object()},
                 {"options", settings.options},
                 {"launches", Json::array()}};
    for (const Macro& macro : settings.macros) {
        json["macros"][macro.name] = macro.value;
    }
    for (const LaunchSettings& launch : settings.launches) {
        json["launches"].push_back(
            {{"kernel", launch.kernel}, {"grid", launch.grid}, {"block", launch.block}, {"shared", launch.shared}});
    }
    json["tuned_for"] = {{"device", winner.context.device.name},
                         {"constants", config_to_json(winner.context.constants)}};
    return json;
}

std::string settings_flags(const BuildSettings& settings) {
    std::vector<std::string> flags;
    for (const std::string& flag : settings.flags()) {
        std::string quoted = "'";
        bool plain = true;
        for (const char letter : flag) {
            plain = plain &&
                    (is_word_character(letter) || std::string_view("=+-.:/").find(letter) != std::string_view::npos);
            quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
        }
        flags.push_back(plain ? flag : quoted + "'");
    }
    return join(flags, " ") + "\n";
}

std::string settings_header(const std::vector<BuildSettings>& cases, std::string name_space) {
    if (name_space.empty()) {
        name_space = "tuned::" + identifier_for(cases.front().context.job);
    }
    std::string body;
    for (const BuildSettings& settings : cases) {
        body += cases.size() == 1
                    ? case_declarations(settings)
                    : in_namespace(identifier_for(settings.context.case_name), case_declarations(settings));
    }
    // A build that also uses the -D flags has macros with the same names.
    std::string hide;
    std::string restore;
    for (const Macro& macro : cases.front().macros) {
        hide += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro.name);
        restore += fmt::format("#pragma pop_macro(\"{}\")\n", macro.name);
    }
    return fmt::format("{}#pragma once\n\n{}\n{}\n{}", generated_header_mark, hide, in_namespace(name_space, body),
                       restore);
}

} // namespace gputune
