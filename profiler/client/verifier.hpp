#pragma once

#include "profiler/client/rounding.hpp"
#include "profiler/client/variables.hpp"
#include "profiler/job/resolve/resolver.hpp"

#include <set>

namespace gputune {

/// Ends the command, since nothing can be verified while the reference of that name fails.
[[noreturn]] void refuse_failed_reference(std::string_view name, const Fault& fault);

/// Draws of the random fills for a winner or an edit, on top of the one that every trial has. A fault that only some
/// data brings out gets that many more chances to show.
constexpr int further_draws = 2;

/// Gets configurations of one job ready to be measured: compiled, with their data, and with the truth that they are
/// held to. Any thread may call it.
class Verifier {
public:
    /// Without a `reference:`, the first of `defaults` that works is the truth for buffers with no `expect`.
    Verifier(const Resolver& resolver, std::vector<Config> defaults);

    /// A request with default sampling, or why the configuration cannot run. Throws NegativeAnswer if the truth cannot.
    std::variant<MeasureRequest, Fault> prepare(Executor& executor, const Config& config, double* compile_ms = nullptr,
                                                const std::stop_token& stop = {}, int draw = 0);
    /// For a command that runs one configuration: a Fault is thrown as a NegativeAnswer.
    MeasureRequest prepare_or_throw(Executor& executor, const Config& config);
    /// Runs a request that `prepare` made for the configuration, and measures the default's rounding if that is needed.
    Reply run(Executor& executor, const Config& config, MeasureRequest& request, const std::stop_token& stop = {});

    [[nodiscard]] const Resolver& resolver() const { return resolver_; }
    /// What results are checked against, for the output: "`expect`", "the reference kernel", "the default
    /// configuration".
    [[nodiscard]] std::string truth() const;
    /// Whether nothing independent of the kernel says what is right.
    [[nodiscard]] bool truth_is_a_configuration() const;
    /// What the compiler had to say, such as why nvcc was used.
    [[nodiscard]] std::set<std::string> notes() const;

private:
    struct Compiled {
        Config config;
        std::vector<Binary> binaries; ///< One for each program.
    };

    std::variant<Compiled, Fault> compile(Executor& executor, const Config& config, double* compile_ms,
                                          const std::stop_token& stop);
    /// With its data, and with the job's reference kernel if it needs one.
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
    bool has_other_variables_ = false; ///< That are verified.
    /// The golden configuration's, on the first draw, with a hash of the expectations that it holds for.
    std::optional<std::pair<Hash, std::optional<Roundings>>> rounding_;
};

} // namespace gputune
