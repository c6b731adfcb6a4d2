#pragma once

#include "profiler/job/data_type.hpp"
#include "tool/init/draft.hpp"

namespace gputune {

/// Translates C++ host expressions to job expressions by following variables back to their values. A variable with no
/// known value becomes one of the draft's sizes.
class Translator {
public:
    /// `before` is the code of the function so far; it may be empty.
    Translator(const Outline& outline, Draft& draft, Tokens before)
        : outline_(outline), draft_(draft), before_(before) {}

    /// Binds a C++ name, which may be "block.x", to this expression.
    void bind(const std::string& name, const std::string& expression) { bound_[name] = expression; }
    void bind_type(const std::string& name, const std::string& type) { types_[name] = type; }

    /// Returns nothing unless the code is plain arithmetic.
    std::optional<std::string> translate(Tokens code);
    /// Like `translate`, but also returns nothing if the code needs a size that the draft lacks.
    std::optional<std::string> translate_with_known_sizes(Tokens code);
    /// Evaluates the code with each parameter at its usual value. Returns nothing if it depends on a size.
    std::optional<std::int64_t> integer(Tokens code);
    /// The axes of a dim3, or the number itself.
    [[nodiscard]] std::vector<Tokens> axes(Tokens code) const;
    /// Follows aliases, macros and template arguments.
    [[nodiscard]] Declaration underlying(Declaration declaration) const;
    /// The job constant for a variable of this name.
    std::string size_named(std::string_view variable);

private:
    [[nodiscard]] std::optional<Tokens> value_of(std::string_view variable) const;
    [[nodiscard]] std::optional<DataType> type_named(Tokens code) const;
    std::optional<std::string> convert(Tokens code);
    std::optional<std::string> convert_call(std::string_view function, const std::vector<Tokens>& operands);
    std::optional<std::string> convert_name(Tokens path);

    const Outline& outline_;
    Draft& draft_;
    Tokens before_;
    std::map<std::string, std::string> bound_;
    std::map<std::string, std::string> types_;
    int steps_left_ = 0;
};

/// Whether a variable's name suggests one of the problem's dimensions.
bool sounds_like_size(std::string_view name);

/// Adds parentheses, unless the expression is a single name or number.
std::string bracketed(const std::string& expression);
std::string product_of(std::vector<std::string> factors);

} // namespace gputune
