#pragma once

#include "profiler/job/job.hpp"
#include "profiler/job/read/terms.hpp"
#include "profiler/job/read/yaml_tree.hpp"

namespace gputune {

/// Reads arguments, and gathers the buffers that they declare. A later argument may be just the name of an earlier one.
class ArgumentReader {
public:
    /// `job` is null, or the pipeline whose buffers and arguments a reference may name.
    ArgumentReader(const JobNames& names, const Pipeline* job);

    void read_buffers(const YamlNode& node);
    std::vector<ArgumentSpec> read_arguments(const YamlNode& node);
    [[nodiscard]] std::vector<BufferSpec> read_symbols(const YamlNode& node) const;
    /// Takes over one of the job's arguments, with the buffers that it points to.
    ArgumentSpec adopt(const ArgumentSpec& argument);

    [[nodiscard]] const std::vector<BufferSpec>& buffers() const { return buffers_; }

private:
    ArgumentSpec read_argument(const YamlNode& node, const std::string& name);
    ArgumentSpec recall(const YamlNode& where, const std::string& name);
    void declare_buffer(const YamlNode& node, const std::string& name);
    [[nodiscard]] BufferSpec read_buffer(const YamlNode& node, BufferSpec buffer) const;

    const JobNames& names_;
    const Pipeline* job_;
    std::vector<BufferSpec> buffers_;
    std::map<std::string, ArgumentSpec> earlier_;
    std::size_t unnamed_ = 0;
    std::size_t parts_ = 0;
};

/// Adds macros, from a map or from a list of NAME or NAME=VALUE.
void read_defines(const YamlNode& node, const JobNames& names, ProgramSpec& program);

/// A compiler's options. -I, -include and -D become `include`, `first_headers` and `defines`, so that headers are found
/// and hashed however they are named.
void read_options(const YamlNode& node, const JobNames& names, ProgramSpec& program);

/// The programs, buffers and steps of the top level of a job's file.
Pipeline read_pipeline(const YamlNode& node, const JobNames& names);

/// The same for `reference:`, which inherits from `job` whatever it does not set.
Pipeline read_reference(const YamlNode& node, const JobNames& names, const Pipeline& job);

/// The caller sets `path`, `locate` and a default name. Names in expressions are not checked.
Job read_yaml_job(const YamlNode& root);

} // namespace gputune
