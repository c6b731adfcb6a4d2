#pragma once

// The interface of a subcommand. CLI11 is slow to compile, so only command_line.cpp includes it.

#include "profiler/base/error.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gputune {

struct Option {
    /// A bool is a flag. Numbers are checked by the command, which can say what range makes sense.
    using Target = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::int64_t>*,
                                std::optional<double>*>;

    std::string name;        ///< "--db", "-o,--output", or "JOB" for a positional.
    std::string placeholder; ///< "FILE"; empty for flags and positionals.
    std::string help;
    Target target;
    std::vector<std::string> choices;
    bool required = false;
};

class Subcommand {
public:
    virtual ~Subcommand() = default;
    /// The targets are this object's members.
    virtual std::vector<Option> options() = 0;
    /// Takes the words after "--". Only a command that runs a program accepts any.
    virtual void take_program(const std::vector<std::string>& words);
    /// Returns the exit code.
    virtual int run() = 0;
};

struct CommandEntry {
    int position = 0; ///< Order in --help.
    std::string name;
    std::string summary;
    std::function<Subcommand&()> instance;
};

std::vector<CommandEntry>& command_table();

/// Each command's file ends with one of these, so that adding a command touches no other file.
template <class Command>
struct Registration {
    Registration(int position, const char* name, const char* summary) {
        command_table().push_back({position, name, summary, []() -> Subcommand& {
                                       static Command command;
                                       return command;
                                   }});
    }
};

int run_command_line(const std::vector<std::string>& words);

} // namespace gputune
