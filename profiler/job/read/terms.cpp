#include "profiler/job/read/terms.hpp"

#include "profiler/job/bound_job.hpp"
#include "profiler/job/data_type.hpp"
#include "profiler/job/expression/lexer.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/source_text.hpp"

#include "profiler/job/pipeline_walk.hpp"
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

namespace gputune {
namespace {

std::vector<std::string> extend(JobSection base, const std::vector<std::string>& more) {
    std::vector<std::string> keys = keys_of(base);
    keys.insert(keys.end(), more.begin(), more.end());
    return keys;
}

std::optional<Value> yaml_literal(const std::string& text) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    static const std::map<std::string, Value> spellings = {{"true", std::int64_t{1}},
                                                           {"True", std::int64_t{1}},
                                                           {"TRUE", std::int64_t{1}},
                                                           {"false", std::int64_t{0}},
                                                           {"False", std::int64_t{0}},
                                                           {"FALSE", std::int64_t{0}},
                                                           {".inf", infinity},
                                                           {"inf", infinity},
                                                           {"-.inf", -infinity},
                                                           {"-inf", -infinity},
                                                           {".nan", nan},
                                                           {"nan", nan}};
    if (const auto found = spellings.find(text); found != spellings.end()) {
        return found->second;
    }
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && *end == '\0' && text.find_first_of("eE") != std::string::npos) {
        const Value value = whole_as_integer(number);
        return std::holds_alternative<std::int64_t>(value) ? std::optional(value) : std::nullopt;
    }
    return std::nullopt;
}

std::optional<Expression> try_to_parse(const YamlNode& node) {
    try {
        return Expression(node.text(), node.place());
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool knows_all_names(const JobNames& names, const Expression& expression) {
    return std::ranges::all_of(expression.names(),
                               [&](const std::string& name) { return names.knows(name) || name == "pi"; });
}

bool made_of(std::string_view text, std::string_view symbols) {
    return std::ranges::all_of(text, [&](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter > 127 || symbols.find(static_cast<char>(letter)) != symbols.npos;
    });
}

bool looks_like_file(const std::string& text) {
    const std::string extension = fs::path(text).extension();
    return extension.size() > 1 && is_identifier(extension.substr(1)) && made_of(text, "_./- ") &&
           text.find("device.") == std::string::npos;
}

/// "unsigned int", "ops::Sum<float, 4>", "float*", "0.5f", "8u". Called only on text that is not an expression.
bool looks_like_cpp(const std::string& text) {
    if (text.empty()) {
        return false;
    }
    if (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_') {
        return made_of(text.substr(0, text.find_last_not_of('*') + 1), "_:<>, ") &&
               std::ranges::count(text, '<') == std::ranges::count(text, '>');
    }
    return made_of(text, ".-+") && std::string_view("fFuUlL").find(text.back()) != std::string_view::npos;
}

/// YAML parses the brackets of an unquoted comprehension as a list.
YamlNode with_brackets_restored(YamlNode item) {
    const std::size_t loop = item.text().find(" for ");
    if (loop != std::string::npos && !item.scalar.starts_with('[')) {
        const std::string_view body(item.scalar.data(), loop);
        if (std::ranges::count(body, '(') + std::ranges::count(body, '[') ==
            std::ranges::count(body, ')') + std::ranges::count(body, ']')) {
            item.scalar = "[" + item.scalar + "]";
        }
    }
    return item;
}

DataSpec read_distribution(const YamlNode& node) {
    const bool normal = node.key == "normal";
    DataSpec data{normal ? DataSpec::Kind::normal : DataSpec::Kind::uniform, read_expressions(node), node.place()};
    if (data.terms.size() != 2) {
        node.fail("write {}", normal ? "{normal: [mean, deviation]}" : "{random: [low, high]}");
    }
    return data;
}

} // namespace

std::vector<std::string> keys_of(JobSection section) {
    switch (section) {
    case JobSection::job:
        return extend(JobSection::reference, {"name", "constants", "cases", "parameters", "default", "constraints",
                                              "reference", "tolerance", "prepare", "objective", "work", "streams"});
    case JobSection::reference: return extend(JobSection::step, {"buffers", "steps"});
    case JobSection::step: return extend(JobSection::program, keys_of(JobSection::launch));
    case JobSection::program: return {"source", "defines", "include", "options", "compiler", "symbols"};
    case JobSection::launch: return {"kernel", "block", "grid", "shared", "arguments", "repeat", "swap"};
    case JobSection::parameter: return {"values", "macro"};
    case JobSection::argument: return extend(JobSection::buffer, {"value", "fields", "buffer"});
    case JobSection::buffer:
        return {"name", "type", "size", "fill", "expect", "verify", "tolerance", "per_block", "halo", "merge", "feeds"};
    case JobSection::symbol: return {"name", "type", "size", "fill", "value", "expect", "verify", "tolerance"};
    case JobSection::data: return {"random", "normal", "file"};
    case JobSection::verify: return {"as"};
    case JobSection::tolerance: return {"relative", "absolute", "rms"};
    case JobSection::prepare: return {"command", "inputs", "timeout"};
    case JobSection::work: break;
    }
    return {"flops", "bytes"};
}

bool JobNames::is_constant(std::string_view name) const {
    return std::ranges::find(constants, name) != constants.end();
}

bool JobNames::knows(std::string_view name) const {
    return is_constant(name) || std::ranges::find(parameters, name) != parameters.end();
}

std::vector<std::string> JobNames::all() const {
    std::vector<std::string> names = constants;
    names.insert(names.end(), parameters.begin(), parameters.end());
    return names;
}

JobNames names_in(const Job& job) {
    JobNames names{.constants = device_scope({}).names()};
    std::ranges::transform(job.constants, std::back_inserter(names.constants), &NamedExpression::name);
    if (!job.cases.empty()) {
        // Every case sets the names that `constants:` lacks.
        std::ranges::transform(job.cases.front(), std::back_inserter(names.constants), &NamedExpression::name);
    }
    for (const ParameterSpec& parameter : job.parameters) {
        names.parameters.push_back(parameter.name);
    }
    return names;
}

Expression read_expression(const YamlNode& node) {
    const auto literal = yaml_literal(node.text());
    return literal ? Expression::constant(*literal, node.place()) : Expression(node.text(), node.place());
}

std::vector<Expression> read_expressions(const YamlNode& node) {
    std::vector<Expression> expressions;
    for (const YamlNode& item : node.items()) {
        expressions.push_back(read_expression(with_brackets_restored(item)));
    }
    return expressions;
}

Expression read_value(const YamlNode& node, const JobNames& names) {
    const std::string& text = node.text();
    if (yaml_literal(text) || names.knows(text) || text == "pi") {
        return read_expression(node);
    }
    const std::optional<Expression> parsed = try_to_parse(node);
    const bool token = is_identifier(text) || (parsed ? !knows_all_names(names, *parsed) && looks_like_file(text)
                                                      : looks_like_file(text) || looks_like_cpp(text));
    return token ? Expression::constant(text, node.place()) : read_expression(node);
}

std::vector<Expression> read_values(const YamlNode& node, const JobNames& names) {
    std::vector<Expression> values;
    for (const YamlNode& item : node.items()) {
        values.push_back(read_value(with_brackets_restored(item), names));
    }
    return values;
}

Expression read_define(const YamlNode& node, const JobNames& names) {
    if (node.kind == YamlNode::Kind::null) {
        return Expression::constant(std::int64_t{1}, node.place());
    }
    const std::string& text = node.text();
    // Parsing and reprinting could change a literal's C++ type, or the meaning of a word such as `true` or `max`.
    const bool literal = text.starts_with('"') || text.starts_with('\'') || text.starts_with("0x") ||
                         (is_identifier(text) && !names.knows(text) && text != "True" && text != "False");
    if (const std::optional<Expression> parsed = literal ? std::nullopt : try_to_parse(node)) {
        // Constants are not macros, so text that names one is an expression, and any unknown names in it are typos.
        const auto is_constant = [&](const std::string& name) { return names.is_constant(name); };
        if (knows_all_names(names, *parsed) || std::ranges::any_of(parsed->names(), is_constant)) {
            return *parsed;
        }
    }
    return Expression::constant(text, node.place());
}

Expression read_type(const YamlNode& node, const JobNames& names) {
    if (names.knows(node.text()) || node.text().find(" if ") != std::string::npos) {
        return read_expression(node);
    }
    const DataType type = data_type_of(Expression::constant(node.text(), node.place()), {});
    return Expression::constant(type.lanes == 1 ? std::string(name_of(type.scalar)) : node.text(), node.place());
}

DataSpec read_data(const YamlNode& node, const JobNames& names) {
    using Kind = DataSpec::Kind;
    if (node.kind == YamlNode::Kind::list) {
        DataSpec data{Kind::list, read_expressions(node), node.place()};
        // The fingerprint hashes every literal value, so refuse an oversized list before it is computed.
        DataSpec fixed = data;
        std::erase_if(fixed.terms, [](const Expression& term) { return !term.names().empty(); });
        list_values(fixed, {});
        return data;
    }
    if (node.kind == YamlNode::Kind::map) {
        node.check_keys(keys_of(JobSection::data));
        if (node.children.size() != 1) {
            node.fail("'{}' takes just one of random, normal and file", node.key);
        }
        const YamlNode& only = node.children.front();
        if (only.key != "file") {
            return read_distribution(only);
        }
        const bool named = names.is_constant(only.text());
        return {Kind::file,
                {named ? read_expression(only) : Expression::constant(only.text(), only.place())},
                node.place()};
    }
    const std::string& text = node.text();
    if (text == "random" && !names.knows(text)) {
        return {Kind::uniform, {}, node.place()};
    }
    if (text.ends_with(".npy") || text.ends_with(".bin")) {
        node.fail("to read a file, write '{}: {{file: {}}}'", node.key, text);
    }
    const Expression term = read_expression(node);
    const bool list = text.starts_with('[') && text.ends_with(']') && !term.uses("i");
    return {list ? Kind::list : Kind::formula, {term}, node.place()};
}

Tolerance read_tolerance(const YamlNode& node) {
    const auto amount = [](const YamlNode* part) {
        const double number = part == nullptr ? 0 : read_expression(*part).number({});
        if (!std::isfinite(number) || number < 0) {
            part->fail("a tolerance must be a number that is not negative");
        }
        return number;
    };
    if (node.kind != YamlNode::Kind::map) {
        return {.relative = amount(&node), .rms_share = amount(&node)};
    }
    node.check_keys(keys_of(JobSection::tolerance));
    return {amount(node.find("relative")), amount(node.find("absolute")), amount(node.find("rms"))};
}

} // namespace gputune
