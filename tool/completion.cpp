#include "profiler/base/text.hpp"
#include "tool/command.hpp"

namespace gputune {
namespace {

// When the script has no completions, bash completes file names.
constexpr std::string_view completion_script = R"(# bash completion for gputune, as printed by `gputune completion`
_gputune() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} offers=
    COMPREPLY=()
    if [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *" -- "* ]]; then
        return
    elif ((COMP_CWORD == 1)); then
        offers="{commands} --help --version"
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{flags}        esac
    else
        case "${{COMP_WORDS[1]}} $before" in
{choices}        *" --device") offers="cpu cuda" ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}}
complete -o default -F _gputune gputune
)";

class CompletionCommand final : public Subcommand {
public:
    std::vector<Option> options() override { return {}; }

    int run() override {
        std::vector<std::string> commands;
        std::string flags;
        std::string choices;
        for (const CommandEntry& command : command_table()) {
            commands.push_back(command.name);
            std::string offers = "--help";
            for (const Option& option : command.instance().options()) {
                if (!option.name.starts_with('-')) {
                    continue;
                }
                const std::string name = option.name.substr(option.name.rfind(',') + 1);
                offers += " " + name;
                if (!option.choices.empty()) {
                    choices += fmt::format("        \"{} {}\") offers=\"{}\" ;;\n", command.name, name,
                                           join(option.choices, " "));
                }
            }
            flags += fmt::format("        {}) offers=\"{}\" ;;\n", command.name, offers);
        }
        fmt::print(completion_script, fmt::arg("commands", join(commands, " ")), fmt::arg("flags", flags),
                   fmt::arg("choices", choices));
        return 0;
    }
};

const Registration<CompletionCommand> completion_command(99, "completion", "Print the script for bash completion");

} // namespace
} // namespace gputune
