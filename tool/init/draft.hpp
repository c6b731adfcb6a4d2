#pragma once

// A first job, as `init` guesses it. Every string is the text of an expression.

#include "tool/init/outline.hpp"

namespace gputune {

struct DraftParameter {
    std::string name;
    std::int64_t usual = 0;
    std::vector<std::int64_t> values;
    std::optional<bool> macro;
    std::string comment;
};

struct DraftArgument {
    enum class Kind : std::uint8_t { value, buffer, structure, repeated };

    Kind kind = Kind::value;
    std::string name;
    std::string type;
    std::string value; ///< For a buffer, its size; empty if unknown.
    std::string fill;
    bool scratch = false; ///< Passed from one step to the next.
    bool offsets = false; ///< Row offsets, with one more for the end of the last row.
    std::string comment;
    std::vector<DraftArgument> fields;
};

struct DraftStep {
    std::string kernel;
    std::vector<std::string> block;
    std::vector<std::string> grid;
    std::string shared;
    bool from_host_code = false;
    std::vector<DraftArgument> arguments;
};

struct Draft {
    std::vector<std::string> sizes; ///< The constants.
    std::vector<DraftParameter> parameters;
    std::vector<std::string> defines;
    std::vector<std::string> constraints;
    std::vector<DraftArgument> symbols;
    std::vector<DraftStep> steps;
    std::vector<std::string> notes;
};

/// `kernels` names the steps. If empty, uses the kernels that the host code launches together, else the first kernel.
Draft draft_job(const Outline& outline, const std::vector<std::string>& kernels);

/// `source` and `include` are relative to where the job will be. `schema` is for editors.
std::string job_text(const Draft& draft, const std::string& source, const std::vector<std::string>& include,
                     const std::string& schema);

} // namespace gputune
