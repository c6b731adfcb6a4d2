#include "profiler/base/text.hpp"
#include "tool/command.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

namespace gputune {
namespace {

void declare(CLI::App& app, const Option& option) {
    const auto add = [&]<class T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
            return app.add_flag(option.name, *target, option.help);
        } else {
            return app.add_option(option.name, *target, option.help)->type_name(option.placeholder);
        }
    };
    CLI::Option* added = std::visit(add, option.target)->required(option.required);
    if (!option.choices.empty()) {
        added->check(CLI::IsMember(option.choices));
    }
    if (option.name.starts_with('-')) {
        // "--set N=4 job.yaml" must leave the job alone.
        added->allow_extra_args(false);
    }
}

} // namespace

void Subcommand::take_program(const std::vector<std::string>& words) {
    throw InputError("this command runs no program, so it has no use for '-- {}'", join(words, " "));
}

std::vector<CommandEntry>& command_table() {
    static std::vector<CommandEntry> table;
    return table;
}

int run_command_line(const std::vector<std::string>& words) {
    CLI::App app("Profile and tune CUDA kernels.", "gputune");
    app.set_version_flag("--version", "gputune " GPUTUNE_VERSION);
    app.require_subcommand(0, 1);
    std::vector<CommandEntry>& table = command_table();
    std::ranges::sort(table, {}, &CommandEntry::position);
    std::vector<std::string> names;
    for (const CommandEntry& entry : table) {
        names.push_back(entry.name);
        CLI::App& parser = *app.add_subcommand(entry.name, entry.summary);
        for (const Option& option : entry.instance().options()) {
            declare(parser, option);
        }
    }

    const std::string first = words.empty() ? "--help" : words.front();
    const auto chosen = std::ranges::find(table, first, &CommandEntry::name);
    if (chosen == table.end() && !first.starts_with('-')) {
        throw InputError("there is no command '{}'{} (see gputune --help)", first, spelling_hint(first, names));
    }
    const auto dashes = std::ranges::find(words, "--");
    try {
        app.parse(std::vector<std::string>(std::make_reverse_iterator(dashes), words.rend()));
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() == 0) {
            return app.exit(error);
        }
        throw InputError("{} (see gputune {}--help)", error.what(), chosen == table.end() ? "" : first + " ");
    }
    if (chosen == table.end()) {
        fmt::print(stderr, "{}", app.help());
        return static_cast<int>(ExitCode::bad_input);
    }
    if (dashes != words.end()) {
        chosen->instance().take_program({dashes + 1, words.end()});
    }
    return chosen->instance().run();
}

} // namespace gputune
