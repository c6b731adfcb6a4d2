#include "profiler/base/text.hpp"
#include "profiler/job/expression/lexer.hpp"
#include "tool/command.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>

namespace gputune {
namespace {

/// CLI11 would read 010 as 8, and clamp a number that is too large. Returns the error text, as a validator does.
std::string respell_integer(std::string& text) {
    std::int64_t decimal = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), decimal);
    const bool plain = error == std::errc{} && *end == '\0';
    const Value value = plain ? Value(decimal) : whole_as_integer(number_spelt(text).value_or(text));
    if (!std::holds_alternative<std::int64_t>(value)) {
        return fmt::format("'{}' is not a whole number that fits in 64 bits", text);
    }
    text = to_string(value);
    return "";
}

std::string describe_extras(const std::vector<std::string>& extras, const std::vector<Option>& options) {
    const auto flag = std::ranges::find_if(extras, [](const std::string& word) { return word.starts_with('-'); });
    if (flag == extras.end()) {
        return fmt::format("there is no use for '{}'; put quotes round a path that has spaces", join(extras, " "));
    }
    std::vector<std::string> known;
    known.reserve(options.size());
    for (const Option& option : options) {
        known.push_back(option.name.substr(option.name.find(',') + 1));
    }
    const std::string name = flag->substr(0, flag->find('='));
    return fmt::format("there is no flag '{}'{}", name, spelling_hint(name, known));
}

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
    if (std::holds_alternative<std::optional<std::int64_t>*>(option.target)) {
        added->transform(CLI::Validator(respell_integer, ""));
    }
    if (option.name.starts_with('-')) {
        // "--set N=4 job.yaml" must not consume the job.
        added->allow_extra_args(false);
        // Reject empty values: a command would treat the flag as absent and use the default.
        added->check([](const std::string& value) {
            return value.empty() ? "its value is empty; is a shell variable unset?" : std::string();
        });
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
        if (chosen == table.end()) {
            throw InputError("{} (see gputune --help)", error.what());
        }
        const std::vector<std::string> extras = app.remaining(true);
        throw InputError("{} (see gputune {} --help)",
                         extras.empty() ? error.what() : describe_extras(extras, chosen->instance().options()), first);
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
