#pragma once

#include "profiler/base/config.hpp"
#include "profiler/base/scalar.hpp"

#include <map>
#include <memory>
#include <span>

namespace gputune {

/// Numbers in host memory that an expression can index. The memory is the caller's.
struct ArrayView {
    Scalar type = Scalar::float32;
    const std::byte* data = nullptr;
    std::size_t count = 0;
};

/// What the names in an expression stand for. A name may hold dots, as "device.sms" does.
class Scope {
public:
    using Meaning = std::variant<Value, std::vector<Value>, ArrayView>;

    Scope() = default;
    explicit Scope(const Config& settings) { add(settings); }

    /// Each of these replaces what the name stood for before.
    Scope& set(const std::string& name, Value value);
    Scope& set_list(const std::string& name, std::vector<Value> values);
    Scope& set_array(const std::string& name, ArrayView array);
    Scope& add(const Config& settings);

    /// Null for an unknown name.
    [[nodiscard]] const Meaning* find(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::map<std::string, Meaning, std::less<>> meanings_;
};

struct Syntax;

/// A Python expression, parsed once. Copies are cheap, and any thread may evaluate one.
/// Every fault is an InputError that names the place, the text and the cause. True and False are 1 and 0.
class Expression {
public:
    /// The constant 0.
    Expression();
    /// `place` is where the user wrote it: "job.yaml:12".
    Expression(std::string text, std::string place);
    /// A constant, so that a token needs no quoting.
    static Expression constant(const Value& value, std::string place = "");

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] const std::string& place() const;
    /// The names that it takes from a scope, each once, in order of appearance. `i` is one of them.
    [[nodiscard]] const std::vector<std::string>& names() const;
    [[nodiscard]] bool uses(std::string_view name) const;
    /// Throws, with the nearest spelling, if it uses any other name.
    void check_names(const std::vector<std::string>& known) const;

    /// One number or token.
    [[nodiscard]] Value value(const Scope& scope) const;
    /// Accepts a whole float, such as 1e6 or 8 / 2. Any other float is an error that suggests `//` and `ceil`.
    [[nodiscard]] std::int64_t integer(const Scope& scope) const;
    [[nodiscard]] double number(const Scope& scope) const;
    [[nodiscard]] bool truth(const Scope& scope) const;
    /// The items of a list, range or comprehension. Anything else is a list of one.
    [[nodiscard]] std::vector<Value> values(const Scope& scope) const;

    /// Stores the value for each `i` from 0 in an aligned array of `type`, using every core. Arithmetic is in int64 and
    /// double, rounded once at the end. A fraction, or a number out of range, for an integer type is an error.
    void fill(const Scope& scope, Scalar type, std::span<std::byte> array) const;

    [[noreturn]] void fail(std::string_view cause) const;
    [[nodiscard]] const Syntax& syntax() const { return *syntax_; }

private:
    std::shared_ptr<const Syntax> syntax_;
};

/// Stores one element of an aligned array, rounding floats to nearest even. False if an integer type cannot hold it.
bool store_scalar(void* data, Scalar type, std::size_t index, double value);
bool store_scalar(void* data, Scalar type, std::size_t index, std::int64_t value);

} // namespace gputune
