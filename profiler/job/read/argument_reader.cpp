#include "profiler/job/read/yaml_job.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/pipeline_walk.hpp"
#include "profiler/job/read/terms.hpp"

#include <algorithm>

namespace gputune {
namespace {

std::string name_given_to(const YamlNode& item) {
    const YamlNode* name = item.kind == YamlNode::Kind::map ? item.find("name") : nullptr;
    return name != nullptr ? name->text() : item.key;
}

/// The items of a list, which have a `name:`, or the entries of a map, which their keys name.
std::span<const YamlNode> named_items(const YamlNode& node) {
    const bool one_item = node.kind == YamlNode::Kind::map && node.find("name") != nullptr;
    return node.kind == YamlNode::Kind::map && !one_item ? node.entries() : node.items();
}

ArgumentSpec pointer_to(const BufferSpec& buffer) {
    return {.kind = ArgumentSpec::Kind::buffer, .name = buffer.name, .place = buffer.place, .buffer = buffer.name};
}

std::size_t count_parts(const ArgumentSpec& argument) {
    std::size_t parts = 1;
    for (const ArgumentSpec& field : argument.fields) {
        parts += count_parts(field);
    }
    return parts;
}

Verify read_verify(const YamlNode& node) {
    if (node.kind != YamlNode::Kind::map) {
        if (node.text() == "sum" || node.text() == "sorted") {
            node.fail("write 'verify: {{as: {}}}'", node.text());
        }
        return node.flag() ? Verify::elements : Verify::never;
    }
    node.check_keys(keys_of(JobSection::verify));
    return std::array{Verify::elements, Verify::sum,
                      Verify::sorted}[node.at("as").choice({"elements", "sum", "sorted"})];
}

void check_buffer(const YamlNode& node, const BufferSpec& buffer) {
    if (!buffer.size && !buffer.fill.gives_size() && (!buffer.expect.gives_size() || buffer.verify == Verify::sum)) {
        node.fail("'{}' needs 'size:' to be a buffer, or 'value:' to be a scalar", buffer.name);
    }
    if (buffer.expect.kind == DataSpec::Kind::uniform || buffer.expect.kind == DataSpec::Kind::normal) {
        node.fail("'expect' must be an expression, a list or a file");
    }
    if (buffer.expect && buffer.verify == Verify::never) {
        node.fail("'{}' has both 'expect' and 'verify: false'; remove one", buffer.name);
    }
    if (buffer.halo && !buffer.per_block) {
        node.fail("'halo' needs 'per_block'");
    }
    if (buffer.merge != Merge::none && buffer.per_block) {
        node.fail("'merge' is for a buffer that every block writes to, so it cannot go with 'per_block'");
    }
}

/// Refuses keys that do not apply to the kind of argument that `key` selects.
void allow_only(const YamlNode& node, const std::string& key, bool with_type) {
    for (const YamlNode& entry : node.entries()) {
        if (entry.key != key && entry.key != "name" && !(with_type && entry.key == "type")) {
            entry.fail("'{}' cannot go with '{}'; remove one", entry.key, key);
        }
    }
}

} // namespace

ArgumentReader::ArgumentReader(const JobNames& names, const Pipeline* job) : names_(names), job_(job) {
    if (job == nullptr) {
        return;
    }
    for (const BufferSpec& buffer : job->buffers) {
        earlier_.emplace(buffer.name, pointer_to(buffer));
    }
    for (const StepSpec& step : job->steps) {
        for (const ArgumentSpec& argument : step.arguments) {
            earlier_.emplace(argument.name, argument);
            for (const ArgumentSpec& field : argument.fields) {
                earlier_.emplace(field.name, field);
            }
        }
    }
}

void ArgumentReader::read_buffers(const YamlNode& node) {
    for (const YamlNode& item : named_items(node)) {
        item.check_keys(keys_of(JobSection::buffer));
        declare_buffer(item, item.key.empty() ? item.at("name").text() : name_given_to(item));
    }
}

std::vector<BufferSpec> ArgumentReader::read_symbols(const YamlNode& node) const {
    std::vector<BufferSpec> symbols;
    for (const YamlNode& item : named_items(node)) {
        item.check_keys(keys_of(JobSection::symbol));
        BufferSpec symbol{.name = item.key.empty() ? item.at("name").text() : name_given_to(item)};
        if (std::ranges::count(symbols, symbol.name, &BufferSpec::name) > 0) {
            item.fail("the symbol '{}' is filled twice", symbol.name);
        }
        const YamlNode* verify = item.find("verify");
        if (item.find("value") == nullptr && item.find("fill") == nullptr && verify != nullptr &&
            read_verify(*verify) == Verify::never) {
            allow_only(item, "verify", true);
            symbols.push_back({.name = symbol.name, .place = item.place(), .verify = Verify::never});
            continue;
        }
        if (const YamlNode* value = item.find("value")) {
            for (const char* key : {"fill", "size"}) {
                if (const YamlNode* clash = item.find(key)) {
                    clash->fail("'{}' cannot go with 'value'; remove one", key);
                }
            }
            symbol.fill = read_data(*value, names_);
        } else if (item.children.size() <= (item.find("name") != nullptr ? 1U : 0U)) {
            item.fail("the symbol '{}' needs 'type:' and 'fill:' or 'value:', or else 'verify: false'", symbol.name);
        }
        if (item.find("fill") == nullptr && !symbol.fill.gives_size()) {
            symbol.size = Expression("1", item.place());
        }
        symbol.type = read_type(item.at("type"), names_);
        BufferSpec& read = symbols.emplace_back(read_buffer(item, std::move(symbol)));
        read.size = item.find("size") == nullptr && read.expect.gives_size() ? std::nullopt : read.size;
    }
    return symbols;
}

std::vector<ArgumentSpec> ArgumentReader::read_arguments(const YamlNode& node) {
    std::vector<ArgumentSpec> arguments;
    std::vector<std::string> declared;
    for (const YamlNode& item : named_items(node)) {
        std::string name = name_given_to(item);
        if (item.kind == YamlNode::Kind::map) {
            name = name.empty() ? fmt::format("unnamed {}", ++unnamed_) : name;
            if (std::ranges::count(declared, name) > 0) {
                item.fail("two arguments are called '{0}'; to pass one buffer twice, write the second as just '{0}'",
                          name);
            }
            declared.push_back(name);
        }
        ArgumentSpec& argument = arguments.emplace_back(read_argument(item, name));
        // A struct that is passed again by name is a copy, so a few lines can stand for very many.
        parts_ += count_parts(argument);
        if (parts_ > job_limits::argument_parts) {
            item.fail("the job has more arguments and fields than the limit of {}", job_limits::argument_parts);
        }
        argument.place = item.place();
        argument.name = name.empty() ? argument.name : name;
        earlier_.emplace(argument.name, argument);
    }
    return arguments;
}

ArgumentSpec ArgumentReader::read_argument(const YamlNode& node, const std::string& name) {
    using Kind = ArgumentSpec::Kind;
    if (node.kind == YamlNode::Kind::null) {
        return {.kind = Kind::null, .name = "null"};
    }
    if (node.kind != YamlNode::Kind::map) {
        return recall(node, node.text());
    }
    node.check_keys(keys_of(JobSection::argument));
    if (const YamlNode* fields = node.find("fields")) {
        allow_only(node, "fields", true);
        for (const YamlNode& field : named_items(*fields)) {
            if (field.kind != YamlNode::Kind::scalar && name_given_to(field).empty()) {
                field.fail("a field needs the member's 'name:'");
            }
        }
        return {.kind = Kind::structure, .fields = read_arguments(*fields)};
    }
    if (const YamlNode* buffer = node.find("buffer")) {
        allow_only(node, "buffer", false);
        return recall(*buffer, buffer->text());
    }
    if (const YamlNode* value = node.find("value")) {
        allow_only(node, "value", true);
        if (value->kind == YamlNode::Kind::null || value->scalar == "nullptr") {
            return {.kind = Kind::null};
        }
        return {.type = read_type(node.at("type"), names_), .value = read_data(*value, names_)};
    }
    if (node.children.size() == 1 && node.find("name") != nullptr) {
        return recall(node, name);
    }
    declare_buffer(node, name);
    return pointer_to(buffers_.back());
}

ArgumentSpec ArgumentReader::recall(const YamlNode& where, const std::string& name) {
    if (const auto found = earlier_.find(name); found != earlier_.end()) {
        return adopt(found->second);
    }
    std::vector<std::string> known;
    known.reserve(earlier_.size());
    for (const auto& entry : earlier_) {
        known.push_back(entry.first);
    }
    const std::string hint = names_.knows(name) ? "" : spelling_hint(name, known);
    where.fail("no buffer or earlier argument is called '{}'{}", name,
               hint.empty() ? "; a scalar is written {name: n, type: int32, value: " + name + "}" : hint);
}

ArgumentSpec ArgumentReader::adopt(const ArgumentSpec& argument) {
    if (argument.kind == ArgumentSpec::Kind::buffer &&
        std::ranges::count(buffers_, argument.buffer, &BufferSpec::name) == 0) {
        buffers_.push_back(*find_buffer(*job_, argument.buffer));
    }
    for (const ArgumentSpec& field : argument.fields) {
        adopt(field);
    }
    return argument;
}

void ArgumentReader::declare_buffer(const YamlNode& node, const std::string& name) {
    if (const auto twin = std::ranges::find(buffers_, name, &BufferSpec::name); twin != buffers_.end()) {
        node.fail("the buffer '{0}' is already declared at {1}; write just '{0}' to pass it again", name, twin->place);
    }
    if (buffers_.size() >= job_limits::names) {
        node.fail("the job has more buffers than the limit of {}", job_limits::names);
    }
    const BufferSpec* inherited = job_ != nullptr ? find_buffer(*job_, name) : nullptr;
    BufferSpec buffer = inherited != nullptr ? *inherited : BufferSpec{.name = name};
    if (inherited == nullptr || node.find("type") != nullptr) {
        buffer.type = read_type(node.at("type"), names_);
    }
    buffers_.push_back(read_buffer(node, std::move(buffer)));
    earlier_.insert_or_assign(name, pointer_to(buffers_.back()));
}

BufferSpec ArgumentReader::read_buffer(const YamlNode& node, BufferSpec buffer) const {
    buffer.place = node.place();
    for (const YamlNode& entry : node.entries()) {
        if (entry.key == "size") {
            buffer.size = read_expression(entry);
        } else if (entry.key == "fill") {
            buffer.fill = read_data(entry, names_);
        } else if (entry.key == "expect") {
            buffer.expect = read_data(entry, names_);
        } else if (entry.key == "verify") {
            buffer.verify = read_verify(entry);
        } else if (entry.key == "tolerance") {
            buffer.tolerance = read_tolerance(entry);
        } else if (entry.key == "per_block") {
            buffer.per_block = read_expression(entry);
        } else if (entry.key == "halo") {
            buffer.halo = read_expression(entry);
        } else if (entry.key == "merge") {
            buffer.merge = static_cast<Merge>(1 + entry.choice({"sum", "min", "max"}));
        } else if (entry.key == "feeds") {
            buffer.feeds = entry.text();
        }
    }
    check_buffer(node, buffer);
    return buffer;
}

} // namespace gputune
