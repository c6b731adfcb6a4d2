#include "profiler/job/read/yaml_job.hpp"

#include "profiler/job/job_limits.hpp"
#include "profiler/job/read/yaml_job.hpp"
#include "profiler/job/setting_text.hpp"
#include "profiler/job/source_text.hpp"

#include <algorithm>

namespace gputune {
namespace {

std::span<const YamlNode> entries_under(const YamlNode& node, std::string_view key) {
    const YamlNode* found = node.find(key);
    return found != nullptr ? found->entries() : std::span<const YamlNode>();
}

std::span<const YamlNode> items_under(const YamlNode& node, std::string_view key) {
    const YamlNode* found = node.find(key);
    return found != nullptr ? found->items() : std::span<const YamlNode>();
}

const std::string& new_name(const YamlNode& entry) {
    if (!is_identifier(entry.key)) {
        entry.fail("'{}' is not a name, which has only letters, digits and '_'; put a space after each colon, and "
                   "quotes round a value that has a comma",
                   entry.key);
    }
    if (entry.key == "i" || entry.key == "time") {
        entry.fail("'{}' has a meaning of its own in expressions; choose another name", entry.key);
    }
    return entry.key;
}

/// Names come first, since they decide whether a word is a token.
JobNames gather_names(const YamlNode& root) {
    for (const char* key : {"constants", "parameters", "cases"}) {
        if (const YamlNode* group = root.find(key)) {
            group->check_count(job_limits::names, key);
        }
    }
    for (const YamlNode& one_case : items_under(root, "cases")) {
        one_case.check_count(job_limits::names, "constants");
    }
    JobNames names = names_in({});
    for (const YamlNode& constant : entries_under(root, "constants")) {
        names.constants.push_back(new_name(constant));
    }
    const JobNames declared = names;
    for (const YamlNode& one_case : items_under(root, "cases")) {
        for (const YamlNode& constant : one_case.entries()) {
            if (!names.is_constant(constant.key)) {
                names.constants.push_back(new_name(constant));
            }
        }
    }
    for (const YamlNode& one_case : items_under(root, "cases")) {
        for (const std::string& name : names.constants) {
            if (!declared.is_constant(name) && one_case.find(name) == nullptr) {
                one_case.fail("this case does not set '{}', which another sets and 'constants:' does not; check its "
                              "spelling, or give it a value there",
                              name);
            }
        }
    }
    for (const YamlNode& parameter : entries_under(root, "parameters")) {
        if (names.is_constant(parameter.key)) {
            parameter.fail("'{}' is both a constant and a parameter; remove one", parameter.key);
        }
        names.parameters.push_back(new_name(parameter));
    }
    if (const YamlNode* streams = root.find("streams")) {
        if (names.knows(streams_parameter)) {
            streams->fail("'streams' adds the parameter {}, so the job's own needs another name", streams_parameter);
        }
        names.parameters.emplace_back(streams_parameter);
    }
    return names;
}

std::vector<NamedExpression> read_settings_in(std::span<const YamlNode> entries, const JobNames& names) {
    std::vector<NamedExpression> settings;
    for (const YamlNode& entry : entries) {
        settings.push_back({new_name(entry), read_value(entry, names)});
    }
    return settings;
}

ParameterSpec read_parameter(const YamlNode& node, const JobNames& names) {
    ParameterSpec parameter{.name = node.key, .place = node.place()};
    const bool detailed = node.kind == YamlNode::Kind::map;
    if (detailed) {
        node.check_keys(keys_of(JobSection::parameter));
        if (const YamlNode* macro = node.find("macro")) {
            parameter.macro = macro->flag();
        }
    }
    parameter.values = read_values(detailed ? node.at("values") : node, names);
    return parameter;
}

/// Splits at blanks, outside quotes. No shell is involved, so what only a shell could do is refused.
std::vector<std::string> command_words(const YamlNode& node) {
    if (node.kind == YamlNode::Kind::list) {
        return node.texts();
    }
    std::vector<std::string> words;
    bool in_word = false;
    char quote = 0;
    for (const char letter : node.text()) {
        if (quote == 0 && std::string_view("|&;<>$`").find(letter) != std::string_view::npos) {
            node.fail("'prepare' runs without a shell, so '{}' has no meaning here; put the steps in a script", letter);
        }
        const bool blank = quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n');
        if (!blank && !in_word) {
            words.emplace_back();
        }
        in_word = !blank;
        if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
            quote = quote == 0 ? letter : '\0';
        } else if (!blank) {
            words.back() += letter;
        }
    }
    if (quote != 0) {
        node.fail("the command has a quote that is never closed");
    }
    return words;
}

PrepareSpec read_prepare(const YamlNode& node) {
    PrepareSpec prepare{.place = node.place()};
    const bool detailed = node.kind == YamlNode::Kind::map;
    if (detailed) {
        node.check_keys(keys_of(JobSection::prepare));
        if (const YamlNode* inputs = node.find("inputs")) {
            prepare.inputs = inputs->texts();
        }
        if (const YamlNode* timeout = node.find("timeout")) {
            prepare.timeout_ms = parse_duration_ms(timeout->text(), timeout->place() + ": 'timeout'");
        }
    }
    prepare.command = command_words(detailed ? node.at("command") : node);
    if (prepare.command.empty()) {
        node.fail("'prepare' needs a command");
    }
    return prepare;
}

void read_streams(const YamlNode& node, Job& job) {
    job.streams = {node.scalar == "auto"};
    std::vector<Expression> counts = {Expression("1", node.place())};
    if (job.streams->automatic) {
        counts.emplace_back("[2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]", node.place());
    } else {
        std::ranges::copy(read_expressions(node), std::back_inserter(counts));
    }
    job.parameters.push_back({streams_parameter, node.place(), counts, false});
}

void read_work(const YamlNode& node, Job& job) {
    node.check_keys(keys_of(JobSection::work));
    if (const YamlNode* flops = node.find("flops")) {
        job.flops = read_expression(*flops);
    }
    if (const YamlNode* bytes = node.find("bytes")) {
        job.bytes = read_expression(*bytes);
    }
}

} // namespace

Job read_yaml_job(const YamlNode& root) {
    root.check_keys(keys_of(JobSection::job));
    const JobNames names = gather_names(root);
    Job job;
    job.constants = read_settings_in(entries_under(root, "constants"), names);
    for (const YamlNode& one_case : items_under(root, "cases")) {
        job.cases.push_back(read_settings_in(one_case.entries(), names));
    }
    for (const YamlNode& parameter : entries_under(root, "parameters")) {
        job.parameters.push_back(read_parameter(parameter, names));
    }
    job.defaults = read_settings_in(entries_under(root, "default"), names);
    job.pipeline = read_pipeline(root, names);
    for (const YamlNode& entry : root.entries()) {
        if (entry.key == "name") {
            job.name = entry.text();
        } else if (entry.key == "constraints") {
            job.constraints = read_expressions(entry);
        } else if (entry.key == "reference") {
            job.reference = read_reference(entry, names, job.pipeline);
        } else if (entry.key == "tolerance") {
            job.tolerance = read_tolerance(entry);
        } else if (entry.key == "prepare") {
            job.prepare = read_prepare(entry);
        } else if (entry.key == "objective") {
            job.objective = read_expression(entry);
        } else if (entry.key == "work") {
            read_work(entry, job);
        } else if (entry.key == "streams") {
            read_streams(entry, job);
        }
    }
    return job;
}

} // namespace gputune
