#include "profiler/job/macro_table.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>

namespace gputune {
namespace {

using Words = MacroTable::Words;
using Definition = MacroTable::Definition;
/// The definition chosen for each macro in one expansion of a text; null if undefined.
using Choices = std::map<std::string, const Definition*>;

Words words_of(std::string_view text) {
    Words words;
    for (const SourceToken& token : source_tokens(text)) {
        if (token.text == "#" && !words.empty() && words.back() == "#") {
            words.back() = "##";
        } else {
            words.emplace_back(token.text);
        }
    }
    return words;
}

std::string spelled(const Words& words) {
    std::string text;
    for (const std::string& word : words) {
        text += !text.empty() && is_word_character(text.back()) && is_word_character(word.front()) ? " " : "";
        text += word;
    }
    return text;
}

/// Splits the list that opens at `at`, and leaves `at` on its closing bracket. The last of `count` takes the rest.
std::vector<Words> read_macro_arguments(const Words& words, std::size_t& at, std::size_t count) {
    std::vector<Words> arguments(1);
    for (int depth = 0; ++at < words.size() && (depth > 0 || words[at] != ")");) {
        depth += words[at] == "(" ? 1 : words[at] == ")" ? -1 : 0;
        if (depth == 0 && words[at] == "," && arguments.size() < count) {
            arguments.emplace_back();
        } else {
            arguments.back().push_back(words[at]);
        }
    }
    arguments.resize(count);
    return arguments;
}

/// Produces one expansion of a text. At a macro with no choice yet, it takes the last definition, and adds each
/// alternative to `pending`.
class Expander {
public:
    Expander(const MacroTable::Definitions& definitions, Choices choices, std::vector<Choices>& pending,
             std::int64_t& steps_left)
        : definitions_(definitions), choices_(std::move(choices)), pending_(pending), steps_left_(steps_left) {}

    Words expand(const Words& words) {
        constexpr int deepest = 200;
        steps_left_ -= std::ssize(words);
        Words result;
        ++depth_;
        for (std::size_t at = 0; at < words.size() && steps_left_ > 0 && depth_ < deepest; ++at) {
            // One macro may expand to the name of another, whose arguments follow.
            const bool late_call = words[at] == "(" && !result.empty();
            const std::string name = late_call ? result.back() : words[at];
            const Definition* macro = chosen(name);
            if (macro == nullptr || macro->takes_arguments != late_call) {
                result.push_back(words[at]);
                continue;
            }
            std::vector<Words> arguments;
            if (late_call) {
                result.pop_back();
                arguments = read_macro_arguments(words, at, macro->parameters.size());
            }
            const Words body = substituted(*macro, arguments);
            active_.insert(name);
            std::ranges::move(expand(body), std::back_inserter(result));
            active_.erase(name);
        }
        --depth_;
        return result;
    }

private:
    const Definition* chosen(const std::string& name) {
        const auto found = definitions_.find(name);
        if (found == definitions_.end() || active_.contains(name)) {
            return nullptr;
        }
        if (!choices_.contains(name)) {
            choices_[name] = nullptr;
            for (const Definition& definition : found->second) {
                steps_left_ -= std::ssize(choices_);
                pending_.push_back(choices_);
                choices_[name] = &definition;
            }
        }
        return choices_[name];
    }

    Words substituted(const Definition& macro, const std::vector<Words>& arguments) {
        const Words& body = macro.body;
        const auto body_is = [&](std::size_t at, std::string_view word) {
            return at < body.size() && body[at] == word;
        };
        Words result;
        bool left_is_empty = true;
        for (std::size_t at = 0; at < body.size() && steps_left_ > 0; ++at) {
            if (body[at] == "#" || body[at] == "##") {
                continue;
            }
            Words piece = {body[at]};
            const bool pasted = body_is(at - 1, "##");
            if (const auto place = std::ranges::find(macro.parameters, body[at]); place != macro.parameters.end()) {
                const Words& argument = arguments[static_cast<std::size_t>(place - macro.parameters.begin())];
                piece = body_is(at - 1, "#")              ? Words{'"' + spelled(argument) + '"'}
                        : pasted || body_is(at + 1, "##") ? argument
                                                          : expand(argument);
            }
            const bool joins = pasted && !left_is_empty;
            left_is_empty = piece.empty() && !joins;
            if (joins && !piece.empty()) {
                result.back() += piece.front();
                piece.erase(piece.begin());
            }
            for (const std::string& word : piece) {
                steps_left_ -= std::ssize(word);
                result.push_back(word);
            }
        }
        return result;
    }

    const MacroTable::Definitions& definitions_;
    Choices choices_;
    std::vector<Choices>& pending_;
    std::int64_t& steps_left_;
    std::set<std::string> active_;
    int depth_ = 0;
};

} // namespace

void MacroTable::define(std::string_view text) {
    const Words words = words_of(text);
    if (words.empty()) {
        return;
    }
    Definition definition{.takes_arguments = text.starts_with(words[0] + "(")};
    std::size_t at = 1;
    for (; definition.takes_arguments && at < words.size() && words[at - 1] != ")"; ++at) {
        if (is_identifier(words[at]) || (words[at] == "." && (words[at - 1] == "(" || words[at - 1] == ","))) {
            definition.parameters.push_back(words[at] == "." ? "__VA_ARGS__" : words[at]);
        }
    }
    definition.body.assign(words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
    definitions_[words[0]].push_back(std::move(definition));
}

std::set<std::string> MacroTable::expansions(std::string_view text) const {
    const Words words = words_of(text);
    std::set<std::string> results;
    std::vector<Choices> pending(1);
    for (std::int64_t steps_left = 1'000'000; !pending.empty() && steps_left > 0;) {
        Choices choices = std::move(pending.back());
        pending.pop_back();
        results.insert(spelled(Expander(definitions_, std::move(choices), pending, steps_left).expand(words)));
    }
    return results;
}

} // namespace gputune
