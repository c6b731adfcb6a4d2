#include "profiler/base/text.hpp"
#include "profiler/job/read/yaml_tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

namespace gputune {
namespace {

constexpr std::size_t max_expanded_bytes = std::size_t{32} << 20U;
constexpr std::size_t max_yaml_depth = 64;

/// Detects the first half of `max(a, b)`, or the second half of `pair<a, b>`, whose first half looks like a comparison.
bool is_part_of_a_value(const std::string& text) {
    return std::ranges::count(text, '(') > std::ranges::count(text, ')') ||
           (text.size() > 1 && text.ends_with('>') && std::ranges::count(text, '>') > std::ranges::count(text, '<'));
}

/// yaml-cpp's own tree keeps repeated keys, ignores `<<`, and lets aliases form cycles, so ours is built from events.
class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(const std::string& name) { root_.file = std::make_shared<const std::string>(name); }

    YamlNode take() { return std::move(root_); }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add(node_at(mark, YamlNode::Kind::null), anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const YamlNode alias = node_at(mark, YamlNode::Kind::null);
        const auto found = anchored_.find(anchor);
        if (found == anchored_.end()) {
            alias.fail("this alias is inside the value that it stands for");
        }
        charge(found->second, alias, open_.size());
        add(found->second, YAML::NullAnchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        YamlNode node = node_at(mark, YamlNode::Kind::scalar);
        const bool plain = tag == "?";
        if (!plain && tag != "!" && !tag.starts_with("tag:yaml.org")) {
            node.fail("YAML reads '{}' as a tag; write 'not' for '!', or put the value in quotes", tag);
        }
        if (plain && !open_.empty() && open_.back().flow && is_part_of_a_value(value)) {
            node.fail("'{}' is cut short: inside [ ] or {{ }}, YAML ends a value at a comma or a bracket. "
                      "Put the whole expression in quotes",
                      value);
        }
        node.scalar = trim(value);
        add(std::move(node), anchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(node_at(mark, YamlNode::Kind::list), anchor, style);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(node_at(mark, YamlNode::Kind::map), anchor, style);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        YamlNode node;
        YAML::anchor_t anchor = YAML::NullAnchor;
        bool flow = false;
        std::optional<YamlNode> key;
        std::map<std::string, int> key_lines;
        std::vector<YamlNode> merged;
    };

    [[nodiscard]] YamlNode node_at(const YAML::Mark& mark, YamlNode::Kind kind) const {
        return {.kind = kind, .line = mark.line + 1, .file = root_.file};
    }

    /// Charges a copy of `node` against the size limits before the copy is made.
    void charge(const YamlNode& node, const YamlNode& cause, std::size_t depth) {
        expanded_bytes_ += sizeof node + node.key.size() + node.scalar.size();
        if (expanded_bytes_ > max_expanded_bytes || depth > max_yaml_depth) {
            cause.fail("aliases expand this file past the limit of {}, or of {} levels",
                       format_bytes(max_expanded_bytes), max_yaml_depth);
        }
        for (const YamlNode& child : node.children) {
            charge(child, cause, depth + 1);
        }
    }

    void open(YamlNode node, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
        if (open_.size() == max_yaml_depth) {
            node.fail("this is nested past the limit of {} levels", max_yaml_depth);
        }
        open_.push_back({std::move(node), anchor, style == YAML::EmitterStyle::Flow});
    }

    void close() {
        Open closed = std::move(open_.back());
        open_.pop_back();
        for (YamlNode& entry : closed.merged) {
            if (closed.key_lines.emplace(entry.key, entry.line).second) {
                closed.node.children.push_back(std::move(entry));
            }
        }
        add(std::move(closed.node), closed.anchor);
    }

    void add(YamlNode node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            charge(node, node, 0);
            anchored_[anchor] = node;
        }
        if (open_.empty()) {
            add_document(std::move(node));
        } else if (Open& parent = open_.back(); parent.node.kind == YamlNode::Kind::list) {
            parent.node.children.push_back(std::move(node));
        } else if (parent.key) {
            add_entry(parent, std::move(node));
        } else if (node.kind == YamlNode::Kind::scalar) {
            parent.key = std::move(node);
        } else {
            node.fail("a key must be a name; look for a stray comma, colon or bracket");
        }
    }

    void add_document(YamlNode node) {
        // After a stray top-level comma, yaml-cpp yields empty documents for ever.
        constexpr int max_documents = 4;
        const bool empty = node.kind == YamlNode::Kind::null;
        if (++documents_ > max_documents || (!empty && root_.kind != YamlNode::Kind::null)) {
            node.fail("this is outside the document that the file began; check the indentation, or remove the '---'");
        }
        if (!empty) {
            root_ = std::move(node);
        }
    }

    static void add_entry(Open& parent, YamlNode node) {
        node.key = std::move(parent.key->scalar);
        node.line = parent.key->line;
        parent.key.reset();
        if (node.key == "<<") {
            for (const YamlNode& map : node.items()) {
                parent.merged.insert(parent.merged.end(), map.entries().begin(), map.entries().end());
            }
            return;
        }
        if (parent.flow && node.kind == YamlNode::Kind::null && node.key.find_first_of("0123456789") == 0) {
            node.fail("YAML took '{}' for a key, after a comma. Write numbers as 1_000_000 or 0.5, and put quotes "
                      "round a value that has a comma",
                      node.key);
        }
        if (const auto [earlier, fresh] = parent.key_lines.emplace(node.key, node.line); !fresh) {
            node.fail("duplicate key '{}', first given on line {}; remove one, or join the two", node.key,
                      earlier->second);
        }
        parent.node.children.push_back(std::move(node));
    }

    YamlNode root_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, YamlNode> anchored_;
    std::size_t expanded_bytes_ = 0;
    int documents_ = 0;
};

/// Refuses characters that look right in an editor, but that yaml-cpp misreads or reports misleadingly.
void refuse_invisible_faults(const std::string& text, const std::string& name, bool json) {
    int number = 0;
    for (const std::string_view line : split_lines(text)) {
        ++number;
        const std::string_view code = line.substr(0, line.find('#'));
        const std::size_t start = code.find_first_not_of(" \t");
        if (!json && start != std::string_view::npos && code.find('\t') < start) {
            throw InputError("{}:{}: this line is indented with a tab, which YAML forbids; use spaces", name, number);
        }
        if (trim(code).starts_with("\xc2\xa0") || code.find(":\xc2\xa0") != std::string_view::npos) {
            throw InputError("{}:{}: this line has a no-break space, as text from a web page may; use plain spaces",
                             name, number);
        }
        if (trim(line).find('\r') != std::string_view::npos && text.find('\0') == std::string::npos) {
            throw InputError("{}:{}: a line ends in a carriage return alone; save the file with LF or CRLF", name,
                             number);
        }
    }
}

/// yaml-cpp scans to the end of the outermost bracket before it emits events, using 250 bytes per bracket. This count
/// includes quoted brackets, so the tree builder enforces the exact limit.
void refuse_endless_brackets(const std::string& text, const std::string& name) {
    constexpr std::ptrdiff_t beyond_doubt = 100'000;
    std::ptrdiff_t depth = 0;
    for (const char letter : text) {
        depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
        if (depth > beyond_doubt) {
            throw InputError("{}: this is nested past the limit of {} levels", name, max_yaml_depth);
        }
    }
}

/// JSON escapes a character beyond U+FFFF as a surrogate pair, the only JSON feature that YAML lacks.
std::string with_surrogates_joined(std::string text) {
    const auto half_at = [&](std::size_t at, unsigned first) {
        unsigned code = 0;
        if (at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0) {
            std::from_chars(&text[at + 2], &text[at + 6], code, 16);
        }
        return code - first < 0x400 ? std::optional(code - first) : std::nullopt;
    };
    for (std::size_t at = text.find("\\u"); at != std::string::npos; at = text.find("\\u", at + 2)) {
        if (const auto high = half_at(at, 0xd800), low = half_at(at + 6, 0xdc00); high && low) {
            text.replace(at, 12, fmt::format("\\U{:08x}", 0x10000 + *high * 0x400 + *low));
        }
    }
    return text;
}

} // namespace

YamlNode parse_yaml(const std::string& text, const std::string& shown_name) {
    const bool json = trim(text).starts_with('{') || shown_name.ends_with(".json");
    refuse_invisible_faults(text, shown_name, json);
    refuse_endless_brackets(text, shown_name);
    std::istringstream stream(json ? with_surrogates_joined(text) : text);
    TreeBuilder builder(shown_name);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& error) {
        if (json) {
            throw InputError("{}:{}: this is not valid JSON ({}); look here and above for a missing comma, quote or "
                             "bracket, or a comment, which JSON lacks",
                             shown_name, error.mark.line + 1, error.msg);
        }
        const bool in_brackets = error.msg.find("flow") != std::string::npos;
        throw InputError("{}:{}: this is not valid YAML ({}); {}", shown_name, error.mark.line + 1, error.msg,
                         in_brackets ? "close each bracket, and put quotes round an expression that has [ ] or a comma"
                                     : "check the indentation, and put quotes round a value that has ': ' or starts "
                                       "with a symbol");
    }
    return builder.take();
}

} // namespace gputune
