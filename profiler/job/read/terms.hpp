#pragma once

// YAML has only text. These decide what a piece of it is: an expression, or a token such as a type's name.

#include "profiler/job/job.hpp"
#include "profiler/job/read/yaml_tree.hpp"
#include <string>
#include <vector>

namespace gputune {

// The keys that each part of a job's file may have. job.schema.json lists the same ones.

enum class JobSection : unsigned char {
    job,
    reference,
    step,
    parameter,
    argument,
    buffer,
    symbol,
    data,
    verify,
    tolerance,
    prepare,
    work,
    /// Parts of the above.
    program,
    launch,
};

std::vector<std::string> keys_of(JobSection section);

/// The names that a job defines.
struct JobNames {
    std::vector<std::string> constants; ///< Includes `device.sms` and the like.
    std::vector<std::string> parameters;

    [[nodiscard]] bool is_constant(std::string_view name) const;
    [[nodiscard]] bool knows(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> all() const;
};

JobNames names_in(const Job& job);

/// Also takes YAML's own `true`, `.inf` and `.nan`, and 1e6 as a whole number.
Expression read_expression(const YamlNode& node);
/// One for each item. A comprehension needs no quotes.
std::vector<Expression> read_expressions(const YamlNode& node);
/// The value of a constant or a parameter. What looks like a C++ name, a C++ literal or a file's name is a token.
Expression read_value(const YamlNode& node, const JobNames& names);
std::vector<Expression> read_values(const YamlNode& node, const JobNames& names);
/// The value of a macro. What is not an expression over the job's names goes to the compiler as it is.
Expression read_define(const YamlNode& node, const JobNames& names);
Expression read_type(const YamlNode& node, const JobNames& names);
DataSpec read_data(const YamlNode& node, const JobNames& names);
Tolerance read_tolerance(const YamlNode& node);

} // namespace gputune
