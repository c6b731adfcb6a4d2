#pragma once

// A job as its file describes it, with nothing computed yet. Paths are as written: relative to the job's folder.
// A `place` is where the user wrote something, for messages: "job.yaml:12".

#include "profiler/base/files.hpp"
#include "profiler/device/variant.hpp"
#include "profiler/job/expression/expression.hpp"
#include <functional>

namespace gputune {

/// Every read of a file that a job names goes through this, so that a job can come from another revision. Paths are
/// absolute.
struct Locator {
    /// Where a file's contents are. That place need not exist, since headers are looked for in several folders.
    std::function<fs::path(const fs::path&)> file = [](const fs::path& path) { return path; };
    /// A folder's path with its links followed, which in another revision may lead elsewhere.
    std::function<fs::path(const fs::path&)> folder = [](const fs::path& path) {
        std::error_code unreadable;
        const fs::path real = fs::weakly_canonical(path, unreadable);
        return unreadable ? path.lexically_normal() : real;
    };

    fs::path operator()(const fs::path& path) const { return file(path); }
};

inline const Locator in_place;

struct NamedExpression {
    std::string name;
    Expression value;
};

/// Where the contents of a buffer, a symbol or a value come from.
struct DataSpec {
    enum class Kind : std::uint8_t {
        none,
        formula, ///< One term, in `i`, which counts scalars.
        list,    ///< The values of all terms, end to end.
        uniform, ///< Terms: low and high, or none for -1 to 1.
        normal,  ///< Terms: mean and standard deviation.
        file,    ///< One term: the path of a .npy or raw file.
    };

    Kind kind = Kind::none;
    std::vector<Expression> terms;
    std::string place;

    explicit operator bool() const { return kind != Kind::none; }
    [[nodiscard]] bool gives_size() const { return kind == Kind::file || kind == Kind::list; }
};

struct BufferSpec {
    std::string name;
    std::string place;
    Expression type;                ///< Gives a type's name, which may follow a parameter.
    std::optional<Expression> size; ///< In elements of `type`. Nothing where a file or a list gives it.
    DataSpec fill;
    DataSpec expect;
    Verify verify = Verify::elements;
    std::optional<Tolerance> tolerance;
    std::optional<Expression> per_block;
    std::optional<Expression> halo;
    Merge merge = Merge::none;
    std::string feeds;

    /// True for a symbol that is listed only to skip its verification. Some configurations may lack it.
    [[nodiscard]] bool is_only_a_name() const { return verify == Verify::never && !fill && !size; }
};

struct ArgumentSpec {
    enum class Kind : std::uint8_t { value, buffer, null, structure };

    Kind kind = Kind::value;
    std::string name; ///< For a field, the member's name.
    std::string place;
    Expression type;    ///< Used only for a value.
    DataSpec value;     ///< Used only for a value. A list for a vector type or an array field.
    std::string buffer; ///< The name of one of the pipeline's buffers.
    std::vector<ArgumentSpec> fields;
};

/// One .cu file, and how to compile it.
struct ProgramSpec {
    std::string source;
    std::string place;
    std::vector<NamedExpression> defines;
    std::vector<std::string> include;
    std::vector<std::string> first_headers; ///< The headers that -include names.
    std::vector<std::string> options;
    CompilerChoice compiler = CompilerChoice::automatic;
    std::vector<BufferSpec> symbols;
    /// Lets a job format apply its conventions to each finished request. If it edits the sources, it updates their
    /// hash.
    std::function<void(const Config&, CompileRequest&)> adjust;
};

struct StepSpec {
    std::size_t program = 0; ///< Index into Pipeline::programs.
    std::string kernel;
    std::string place;
    std::vector<Expression> grid; ///< One to three axes.
    std::vector<Expression> block;
    Expression shared;
    /// How many times the step runs, which may be none.
    std::optional<Expression> repeat;
    /// Two buffers that change places between one repeat and the next.
    std::vector<std::string> swap;
    std::vector<ArgumentSpec> arguments;
};

/// Launches over named buffers. Most jobs have one program and one step.
struct Pipeline {
    std::vector<ProgramSpec> programs;
    std::vector<BufferSpec> buffers;
    std::vector<StepSpec> steps;
};

struct ParameterSpec {
    std::string name;
    std::string place;
    std::vector<Expression> values; ///< The values of all terms, concatenated.
    /// Nothing for the usual rule: a macro unless it appears in a kernel's name.
    std::optional<bool> macro;
};

struct PrepareSpec {
    std::vector<std::string> command;
    std::vector<std::string> inputs; ///< Files that it reads, besides those that the command names.
    double timeout_ms = 3600e3;
    std::string place;
};

/// The parameter that `streams:` adds. Its first value is 1.
constexpr const char* streams_parameter = "STREAMS";

struct StreamsSpec {
    bool automatic = false;
};

/// Applies when the command line gives no budget.
struct BudgetSpec {
    std::optional<double> trials;
    std::optional<double> seconds;
    std::optional<double> share; ///< A share of the valid configurations.
};

struct Job {
    std::string name;
    fs::path path; ///< The absolute path of the job file.
    Locator locate = in_place;
    std::shared_ptr<const Job> as_written;  ///< The job without what --set changed. Null if there was no --set.
    std::vector<NamedExpression> constants; ///< Each may use the others.
    std::vector<std::vector<NamedExpression>> cases; ///< Each replaces some constants.
    std::vector<ParameterSpec> parameters;
    std::vector<NamedExpression> defaults;
    std::vector<NamedExpression> displaced_defaults; ///< Each parameter's default before --set first replaced it.
    std::vector<Expression> constraints;
    Pipeline pipeline;
    std::optional<Pipeline> reference;
    std::optional<Tolerance> tolerance; ///< The default for floating-point buffers.
    std::optional<PrepareSpec> prepare;
    std::optional<Expression> objective; ///< An expression in `time`, which is in milliseconds.
    std::optional<Expression> flops;
    std::optional<Expression> bytes;
    std::optional<StreamsSpec> streams;

    // The rest come from T1 files.
    std::string cannot_run;         ///< Why its space can be counted but its kernel not run. Usually empty.
    std::vector<std::string> notes; ///< For the user: what was ignored or assumed.
    BudgetSpec budget;
};

} // namespace gputune
