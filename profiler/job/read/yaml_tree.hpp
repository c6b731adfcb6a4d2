#pragma once

// A YAML tree with line numbers. Anchors and `<<` are already expanded.

#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"

#include <memory>
#include <span>
#include <vector>

namespace gputune {

struct YamlNode {
    enum class Kind : std::uint8_t { null, scalar, list, map };

    Kind kind = Kind::null;
    int line = 0; ///< The line of its key, if it has one.
    std::shared_ptr<const std::string> file;
    std::string key; ///< Its key in the parent map.
    std::string scalar;
    std::vector<YamlNode> children;

    /// "job.yaml:12"
    [[nodiscard]] std::string place() const;
    template <class... Args>
    [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
        throw InputError("{}: {}", place(), fmt::format(format, std::forward<Args>(args)...));
    }

    // Each of the rest throws for a node of the wrong kind.

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool flag() const;
    /// The position of its text in `choices`.
    [[nodiscard]] std::size_t choice(const std::vector<std::string>& choices) const;
    /// A node that is not a list is a list of one, and null is a list of none.
    [[nodiscard]] std::span<const YamlNode> items() const;
    [[nodiscard]] std::vector<std::string> texts() const;
    [[nodiscard]] std::span<const YamlNode> entries() const;
    /// Refuses a list or map of more than `most`. `what` names its items.
    void check_count(std::size_t most, std::string_view what) const;
    /// Null when the key is absent.
    [[nodiscard]] const YamlNode* find(std::string_view name) const;
    [[nodiscard]] const YamlNode& at(std::string_view name) const;
    /// Refuses any other key, with the nearest spelling. Keys that start with "x-" are the user's, to hold anchors.
    void check_keys(const std::vector<std::string>& known) const;
};

/// Throws InputError, with the line and a fix, for bad syntax, a repeated key, a value that a comma has split, and
/// aliases that expand too far.
YamlNode parse_yaml(const std::string& text, const std::string& shown_name);

} // namespace gputune
