#include "profiler/job/read/yaml_job.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/source_text.hpp"

#include <algorithm>
#include <deque>
#include <sstream>

namespace gputune {
namespace {

void define(ProgramSpec& program, const std::string& name, const YamlNode& value, const JobNames& names) {
    if (!is_identifier(trim(name.substr(0, name.find('('))))) {
        value.fail(
            "'{}' cannot be a macro's name; put a space after each colon, and quotes round a value that has a comma",
            name);
    }
    std::erase_if(program.defines, [&](const NamedExpression& other) { return other.name == name; });
    program.defines.push_back({name, read_define(value, names)});
}

/// NAME or NAME=VALUE
void define_from(ProgramSpec& program, const std::string& text, const YamlNode& where, const JobNames& names) {
    const std::size_t equals = text.find('=');
    const bool bare = equals == std::string::npos;
    define(program, text.substr(0, equals),
           {.kind = YamlNode::Kind::scalar,
            .line = where.line,
            .file = where.file,
            .scalar = bare ? "1" : text.substr(equals + 1)},
           names);
}

/// Each option with the words that follow it, since a path or a macro's value may hold spaces.
std::deque<std::string> option_phrases(const YamlNode& node) {
    const auto is_blank = [](char letter) { return trim({&letter, 1}).empty(); };
    std::deque<std::string> phrases;
    for (const std::string& item : node.texts()) {
        int open_brackets = 0;
        for (std::size_t start = 0, at = 1; at <= item.size(); ++at) {
            open_brackets += item[at - 1] == '(' ? 1 : item[at - 1] == ')' ? -1 : 0;
            const bool option = open_brackets <= 0 && at + 1 < item.size() && is_blank(item[at - 1]) &&
                                (item[at] == '-' || item[at] == '@') && !is_blank(item[at + 1]) &&
                                std::isdigit(static_cast<unsigned char>(item[at + 1])) == 0;
            if (option || at == item.size()) {
                phrases.emplace_back(trim(item.substr(start, at - start)));
                start = at;
            }
        }
    }
    return phrases;
}

/// Takes the first of the phrases if it is this option, in any of its spellings. The value may be the next phrase.
std::optional<std::string> take_option(std::deque<std::string>& phrases,
                                       std::initializer_list<std::string_view> spellings) {
    for (const std::string_view spelling : spellings) {
        if (phrases.front().starts_with(spelling)) {
            const std::string_view rest = std::string_view(phrases.front()).substr(spelling.size());
            std::string value(trim(rest.substr(rest.starts_with('=') ? 1 : 0)));
            phrases.pop_front();
            if (value.empty() && !phrases.empty()) {
                value = std::move(phrases.front());
                phrases.pop_front();
            }
            return value;
        }
    }
    return std::nullopt;
}

/// nvcc takes several paths in one option. Quotes around them were meant for a shell.
void add_paths(std::vector<std::string>& paths, const std::string& list) {
    const bool quoted = list.size() > 1 && (list.front() == '"' || list.front() == '\'') && list.back() == list.front();
    std::istringstream stream(quoted ? list.substr(1, list.size() - 2) : list);
    for (std::string path; std::getline(stream, path, ',');) {
        paths.push_back(path);
    }
}

/// Refuses an option, direct or passed to the host compiler, that would read files that the job does not track.
void check_reads_no_file(const std::string& option, const YamlNode& node) {
    const auto has = [&](std::initializer_list<std::string> starts) {
        return std::ranges::any_of(starts, [&](const std::string& start) {
            return option.starts_with(start) || option.find("," + start) != std::string::npos ||
                   option.find("=" + start) != std::string::npos;
        });
    };
    if (has({"-include", "--pre-include", "-imacros"})) {
        node.fail("edits to a header that '{}' names would go unnoticed; give -include as an option of its own",
                  option);
    }
    if (has({"-I", "-isystem", "-iquote", "-idirafter"})) {
        node.fail("edits to the headers that '{}' leads to would go unnoticed; list the folder under 'include:'",
                  option);
    }
    if (has({"-optf", "--options-file", "@"})) {
        node.fail("edits to the file that '{}' names would go unnoticed; list its options here", option);
    }
}

} // namespace

void read_defines(const YamlNode& node, const JobNames& names, ProgramSpec& program) {
    if (node.kind == YamlNode::Kind::map) {
        std::ranges::for_each(node.entries(), [&](const YamlNode& entry) { define(program, entry.key, entry, names); });
    } else {
        std::ranges::for_each(node.items(),
                              [&](const YamlNode& item) { define_from(program, item.text(), item, names); });
    }
}

void read_options(const YamlNode& node, const JobNames& names, ProgramSpec& program) {
    program.options.clear();
    program.first_headers.clear();
    std::vector<std::string> quoted;
    std::vector<std::string> system;
    const auto pass_on = [&](std::deque<std::string>& phrases) {
        std::istringstream words(phrases.front());
        phrases.pop_front();
        for (std::string word; words >> word;) {
            check_reads_no_file(word, node);
            program.options.push_back(word);
        }
    };
    for (std::deque<std::string> phrases = option_phrases(node); !phrases.empty();) {
        if (const auto folders = take_option(phrases, {"-I", "--include-path"})) {
            add_paths(program.include, *folders);
        } else if (const auto early = take_option(phrases, {"-iquote"})) {
            add_paths(quoted, *early);
        } else if (const auto late = take_option(phrases, {"-isystem", "--system-include", "-idirafter"})) {
            add_paths(system, *late);
        } else if (const auto headers = take_option(phrases, {"-include", "--pre-include"})) {
            add_paths(program.first_headers, *headers);
        } else if (const auto macro = take_option(phrases, {"-D", "--define-macro"})) {
            define_from(program, *macro, node, names);
        } else {
            const bool hands_on = phrases.front() == "-Xcompiler" || phrases.front() == "--compiler-options";
            pass_on(phrases);
            if (hands_on && !phrases.empty()) {
                pass_on(phrases);
            }
        }
    }
    program.include.insert(program.include.begin(), quoted.begin(), quoted.end());
    program.include.insert(program.include.end(), system.begin(), system.end());
}

} // namespace gputune
