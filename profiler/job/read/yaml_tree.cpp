#include "profiler/job/read/yaml_tree.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>

namespace gputune {
namespace {

std::string subject_of(const YamlNode& node) {
    return node.key.empty() ? "this" : "'" + node.key + "'";
}

} // namespace

std::string YamlNode::place() const {
    return line > 0 ? fmt::format("{}:{}", *file, line) : *file;
}

const std::string& YamlNode::text() const {
    if (kind == Kind::null) {
        fail("{} has no value", subject_of(*this));
    }
    if (kind != Kind::scalar) {
        fail("{} must be one value, not {}; an expression that starts with a bracket or holds ': ' needs quotes",
             subject_of(*this), kind == Kind::list ? "a list" : "keys and values");
    }
    return scalar;
}

bool YamlNode::flag() const {
    const std::vector<std::string> spellings = {"false", "true", "False", "True", "FALSE", "TRUE",
                                                "no",    "yes",  "off",   "on",   "0",     "1"};
    const auto found = std::ranges::find(spellings, text());
    if (found == spellings.end()) {
        fail("{} must be true or false, not '{}'", subject_of(*this), scalar);
    }
    return (found - spellings.begin()) % 2 == 1;
}

std::size_t YamlNode::choice(const std::vector<std::string>& choices) const {
    const auto found = std::ranges::find(choices, text());
    if (found == choices.end()) {
        fail("{} must be one of {}, not '{}'{}", subject_of(*this), join(choices, ", "), scalar,
             spelling_hint(scalar, choices));
    }
    return static_cast<std::size_t>(found - choices.begin());
}

std::span<const YamlNode> YamlNode::items() const {
    return kind == Kind::list || kind == Kind::null ? std::span(children) : std::span(this, 1);
}

std::vector<std::string> YamlNode::texts() const {
    std::vector<std::string> all;
    for (const YamlNode& item : items()) {
        all.push_back(item.text());
    }
    return all;
}

std::span<const YamlNode> YamlNode::entries() const {
    if (kind != Kind::map && kind != Kind::null) {
        fail("{} must be keys and values, as in {{key: value}}, with a space after each colon", subject_of(*this));
    }
    return children;
}

void YamlNode::check_count(std::size_t most, std::string_view what) const {
    if (children.size() > most) {
        fail("these {} are more than the limit of {}", what, most);
    }
}

const YamlNode* YamlNode::find(std::string_view name) const {
    const auto all = entries();
    const auto found = std::ranges::find(all, name, &YamlNode::key);
    return found == all.end() ? nullptr : &*found;
}

const YamlNode& YamlNode::at(std::string_view name) const {
    const YamlNode* found = find(name);
    if (found == nullptr) {
        fail("'{}:' is missing{}", name, key.empty() ? "" : " from " + subject_of(*this));
    }
    return *found;
}

void YamlNode::check_keys(const std::vector<std::string>& known) const {
    for (const YamlNode& entry : entries()) {
        if (std::ranges::find(known, entry.key) != known.end() || entry.key.starts_with("x-")) {
            continue;
        }
        std::string cure = spelling_hint(entry.key, known);
        if (entry.kind == Kind::null && entry.key.find(':') != std::string::npos) {
            cure = "; put a space after the colon";
        } else if (cure.empty()) {
            cure = entry.kind == Kind::null ? "; if it is the end of a value with a comma, put that value in quotes"
                                            : "; the keys here are " + join(known, ", ");
        }
        entry.fail("unknown key '{}'{}", entry.key, cure);
    }
}

} // namespace gputune
