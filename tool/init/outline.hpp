#pragma once

// The declarations that `init` finds in a CUDA file. It only reads tokens, so it needs no toolkit and never rejects a
// file. The compiler's signature check reports any mistakes at the first run.

#include "profiler/device/binary.hpp"

#include "profiler/job/source_text.hpp"
#include <map>
#include <optional>
#include <span>

namespace gputune {

using Tokens = std::span<const SourceToken>;

/// Empty outside the span, so that looking ahead or behind needs no check.
inline std::string_view word_at(Tokens tokens, std::size_t at) {
    return at < tokens.size() ? tokens[at].text : "";
}

/// Whether the tokens from `at` on are these.
bool reads(Tokens tokens, std::size_t at, std::initializer_list<std::string_view> words);

/// The first position of this word sequence, or the span's size if it is absent.
std::size_t find_words(Tokens tokens, std::initializer_list<std::string_view> words);

inline bool has_words(Tokens tokens, std::initializer_list<std::string_view> words) {
    return find_words(tokens, words) < tokens.size();
}

/// The tokens between the (, [, { or < at `open` and its matching bracket.
Tokens inside(Tokens tokens, std::size_t open);

/// The position after the bracket that matches the one at `open`.
inline std::size_t after_brackets(Tokens tokens, std::size_t open) {
    return open + inside(tokens, open).size() + 2;
}

/// Splits at each `separator` outside brackets. With `angles`, < and > count as brackets, as in declarations.
std::vector<Tokens> split_at(Tokens tokens, std::string_view separator, bool angles = false);

/// The value in `name = value`, where `name` is the token at `at`. Nothing if no assignment follows it.
std::optional<Tokens> assigned_at(Tokens tokens, std::size_t at);

/// Joins the tokens, with a space only between two words.
std::string joined(Tokens tokens);

std::string upper_case(std::string_view name);
/// Whether one of the words of a snake_case or camelCase name is among `words`, which are in lower case.
bool name_has(std::string_view name, std::initializer_list<std::string_view> words);

/// The declaration of a parameter, template parameter, member or variable.
struct Declaration {
    std::string type; ///< Without qualifiers and stars. "typename" for a template's type.
    std::string name;
    bool pointer = false;
    bool read_only = false;
    std::vector<Tokens> extents; ///< Array dimensions.
    Tokens initial;
};

struct KernelOutline {
    std::string name; ///< Includes its namespaces.
    std::string short_name;
    std::vector<Declaration> template_parameters;
    std::vector<Declaration> parameters;
    Tokens body;
};

/// kernel<...><<<...>>>(...)
struct HostLaunch {
    std::string kernel; ///< The short name.
    std::vector<Tokens> template_arguments;
    std::vector<Tokens> configuration;
    std::vector<Tokens> arguments;
    Tokens before;            ///< The enclosing function's body, up to the launch.
    bool conditional = false; ///< Directly under an if, an else or a case.
};

struct MacroOutline {
    std::string name;
    std::vector<SourceToken> value;
    bool guarded = false; ///< Under #ifndef, so that a job can set it.
    int line = 0;         ///< 0 in a header.
};

/// Points into itself and into the sources, which must outlive it.
struct Outline {
    explicit Outline(const Sources& sources);
    Outline(const Outline&) = delete;
    Outline& operator=(const Outline&) = delete;

    [[nodiscard]] const MacroOutline* find_macro(std::string_view name) const;

    std::vector<SourceToken> tokens; ///< All files, without directives and the code that they disable.
    std::vector<MacroOutline> macros;
    bool guarded_for_kernel_tuner = false;
    std::vector<KernelOutline> kernels;
    std::vector<Tokens> device_helpers; ///< The bodies of __device__ functions.
    std::vector<HostLaunch> launches;
    std::vector<Declaration> symbols; ///< __constant__ variables with no initialiser.
    std::map<std::string, Declaration, std::less<>> aliases;
    std::map<std::string, std::vector<Declaration>, std::less<>> structs;
    std::map<std::string, Tokens, std::less<>> globals; ///< The values of variables outside any function.
};

} // namespace gputune
