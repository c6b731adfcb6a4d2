#pragma once

#include "profiler/client/rounding.hpp"
#include "profiler/job/resolve/resolver.hpp"

#include "profiler/client/executor.hpp"
#include <mutex>
#include <set>

namespace gputune {

/// Adds __device__ variables that are in the compiled code but not in the job as outputs. Thread-safe.
class VariableFinder {
public:
    /// `tolerance` is the job's, for floating-point variables.
    explicit VariableFinder(std::optional<Tolerance> tolerance) : tolerance_(tolerance) {}

    /// Also extends a listed variable to its full size, unless it has an `expect`.
    void add_to(Variant& variant, Executor& executor, const std::stop_token& stop);

private:
    /// Machine code has no types, so this takes another compile. Structs and function-local statics count as bytes.
    Scalar type_of(const CompiledSymbol& variable, const Program& program, Executor& executor,
                   const std::stop_token& stop);

    std::optional<Tolerance> tolerance_;
    std::mutex mutex_;
    std::map<std::pair<std::string, std::size_t>, Scalar> types_; ///< By name and size.
};

/// Ends the command, since nothing can be verified when the named reference fails.
[[noreturn]] void refuse_failed_reference(std::string_view name, const Fault& fault);

/// The number of extra random draws on which a winner or an edit is verified, to catch data-dependent bugs.
constexpr int further_draws = 2;

/// Prepares a job's configurations for measurement: compiles them, and adds their data and references. Thread-safe.
class Verifier {
public:
    /// Without a `reference:`, the first of `defaults` that works is the reference for buffers with no `expect`.
    Verifier(const Resolver& resolver, std::vector<Config> defaults);

    /// A request with default sampling, or why the configuration cannot run. A failed reference throws NegativeAnswer.
    std::variant<MeasureRequest, Fault> prepare(Executor& executor, const Config& config, double* compile_ms = nullptr,
                                                const std::stop_token& stop = {}, int draw = 0);
    /// Like `prepare`, but throws a Fault as a NegativeAnswer.
    MeasureRequest prepare_or_throw(Executor& executor, const Config& config);
    /// Runs a request that `prepare` made for the configuration, and measures the default's rounding if that is needed.
    Reply run(Executor& executor, const Config& config, MeasureRequest& request, const std::stop_token& stop = {});

    [[nodiscard]] const Resolver& resolver() const { return resolver_; }
    /// Names what results are checked against: "`expect`", "the reference kernel", "the default configuration".
    [[nodiscard]] std::string truth() const;
    /// Whether the only reference is another configuration of the same kernel.
    [[nodiscard]] bool truth_is_a_configuration() const;
    /// Notes from the compiler, such as why nvcc was used.
    [[nodiscard]] std::set<std::string> notes() const;

private:
    struct Compiled {
        Config config;
        std::vector<Binary> binaries; ///< One for each program.
    };

    std::variant<Compiled, Fault> compile(Executor& executor, const Config& config, double* compile_ms,
                                          const std::stop_token& stop);
    /// Builds the request with its data, and with the job's reference kernel if it needs one.
    MeasureRequest assemble(Executor& executor, const Compiled& compiled, int draw, const std::stop_token& stop);
    void note_variables(const Variant& variant);
    void add_golden(MeasureRequest& request, Variant golden) const;
    bool default_has_variables(Executor& executor, const std::stop_token& stop);
    std::optional<Fault> find_golden(Executor& executor, const Config& last_resort, const std::stop_token& stop);
    std::optional<Fault> try_golden(Executor& executor, const Compiled& compiled, const std::stop_token& stop);
    std::optional<Roundings> rounding_for(Executor& executor, const Config& config, const MeasureRequest& request,
                                          const std::stop_token& stop);
    /// Whether the data is streamed, and too large for a reference to run on the device.
    [[nodiscard]] bool only_expect_can_verify(const MeasureRequest& request, const Executor& executor) const;
    [[nodiscard]] std::string golden_name() const;

    Resolver resolver_;
    std::vector<Config> defaults_;
    VariableFinder variables_;

    /// The golden configuration is the default, or the first that works where the job names no default.
    std::mutex golden_mutex_;
    std::size_t defaults_tried_ = 0;
    std::optional<Compiled> golden_;
    std::optional<bool> default_has_variables_;

    mutable std::mutex facts_mutex_;
    Config golden_config_;
    std::set<std::string> notes_;
    std::set<std::string> variables_with_expect_;
    bool has_other_variables_ = false; ///< Counts only variables that are verified.
    /// The golden configuration's rounding on the first draw, and a hash of the expectations that it applies to.
    std::optional<std::pair<Hash, std::optional<Roundings>>> rounding_;
};

} // namespace gputune
