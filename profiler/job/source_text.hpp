#pragma once

// What can be learnt from C++ source without a compiler.

#include "profiler/base/hash.hpp"
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gputune {

/// A word, a number, a quoted literal, "::", or one character of punctuation. It points into the source.
struct SourceToken {
    std::string_view text;
    int line = 0;
    bool directive = false; ///< Then `text` is the whole directive, from its '#'.
};

/// Follows any lines that are prepended to a user's file, so that the user's line numbers are preserved.
constexpr std::string_view first_line_mark = "#line 1";

/// Comments are skipped.
std::vector<SourceToken> source_tokens(std::string_view source);

bool is_identifier(std::string_view text);

/// The source from the first token to the last, inclusive.
std::string_view text_between(const SourceToken& first, const SourceToken& last);

struct Directive {
    std::string_view name; ///< "include", "define", ...
    std::vector<SourceToken> operands;

    explicit Directive(const SourceToken& token);
    /// Empty past the end.
    [[nodiscard]] std::string_view operand(std::size_t index) const;
    /// The operands from `index` on, as written.
    [[nodiscard]] std::string_view text_from(std::size_t index) const;
};

/// Tracks conditional directives through a file, knowing only which macros are defined.
class Conditionals {
public:
    enum class Reach : std::uint8_t { never, perhaps, always };

    explicit Conditionals(std::set<std::string, std::less<>> defined) : defined_(std::move(defined)) {}

    /// Takes every directive, in order.
    void follow(const Directive& directive);
    /// Whether the compiler sees the code that comes next.
    [[nodiscard]] Reach reach() const;

private:
    struct Level {
        Reach branch;
        Reach earlier; ///< Whether a branch before this one was taken.
    };

    [[nodiscard]] Reach is_defined(std::string_view name) const;
    [[nodiscard]] Reach holds(const Directive& directive) const;

    std::set<std::string, std::less<>> defined_;
    std::set<std::string, std::less<>> perhaps_defined_;
    std::vector<Level> levels_;
};

/// A hash of the source that stays the same when only comments and layout change.
Hash hash_of_tokens(std::string_view written);

} // namespace gputune
