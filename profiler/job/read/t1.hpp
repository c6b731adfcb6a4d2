#pragma once

// The KernelSpecification of a T1 file.

#include "profiler/job/job.hpp"
#include "profiler/job/read/yaml_tree.hpp"

namespace gputune {

/// What the readers of its parts share.
struct T1Context {
    std::vector<Parameter> parameters;
    /// One term for each axis. Only Kernel Tuner's dialect has any.
    std::vector<std::string> problem_size;
    std::vector<NamedExpression> constants;

    [[nodiscard]] bool kernel_tuner() const { return !problem_size.empty(); }
    [[nodiscard]] const Parameter* find_parameter(std::string_view name) const;
    /// Spells out the lists that a T1 expression can name: `ProblemSize`, and a parameter as in `max(tile)`.
    [[nodiscard]] Expression expression(const std::string& text, const YamlNode& where) const;
    [[nodiscard]] Expression expression(const YamlNode& node) const { return expression(node.text(), node); }
};

/// Real files have many keys that the schema lacks, so this refuses only a known key in the wrong letter case.
void check_t1_keys(const YamlNode& node, const std::vector<std::string>& known);
/// Null for a key that is absent or null.
const YamlNode* find_t1_key(const YamlNode& node, std::string_view key);

Pipeline read_t1_kernel(const YamlNode& kernel, T1Context& context);
/// Adds to the one program and the one step of `pipeline`.
void read_t1_arguments(const YamlNode& kernel, const T1Context& context, Pipeline& pipeline);

/// Reads a T1 file, of Kernel Tuner's dialect or of KTT's. A fault in its search space throws InputError. One in its
/// KernelSpecification goes in Job::cannot_run, since the space can still be counted.
Job read_t1_job(const YamlNode& root);

} // namespace gputune
