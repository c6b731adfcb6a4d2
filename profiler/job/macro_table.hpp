#pragma once

#include "profiler/job/source_text.hpp"

#include <map>

namespace gputune {

/// Every definition that a macro may have, under any #if and in any configuration.
class MacroTable {
public:
    using Words = std::vector<std::string>;

    struct Definition {
        bool takes_arguments = false;
        Words parameters;
        Words body;
    };
    using Definitions = std::map<std::string, std::vector<Definition>, std::less<>>;

    /// `text` is what follows #define.
    void define(std::string_view text);
    /// What `text` may expand to, with a space only between two words. The work is bounded, so some expansions of a
    /// text that has thousands are left out.
    [[nodiscard]] std::set<std::string> expansions(std::string_view text) const;

private:
    Definitions definitions_;
};

} // namespace gputune
