#pragma once

#include "profiler/client/rounding.hpp"
#include "profiler/client/variables.hpp"
#include "profiler/job/resolver.hpp"

#include <set>

namespace gputune {

/// What a reason calls that truth.
constexpr std::string_view default_as_truth = "the default configuration";

/// Draws of the random fills for a winner or an edit, on top of the one that every trial has. A fault that only some
/// data brings out gets that many more chances to show.
constexpr int further_draws = 2;

/// Gets configurations of one job ready to be measured: compiled, with their data, and with the truth that they are
/// held to. Any thread may call it. The resolver must outlive it.
class Examiner {
public:
    /// Without a `reference:`, the first of `defaults` that works is the truth for buffers with no `expect`.
    Examiner(const Resolver& resolver, std::vector<Config> defaults);

    /// A request with default sampling, or why the configuration cannot run. Throws NegativeAnswer if the truth cannot.
    std::variant<MeasureRequest, Fault> prepare(Station& station, const Config& config, double* compile_ms = nullptr,
                                                const std::stop_token& stop = {}, int draw = 0);
    /// For a command that runs one configuration: a Fault is thrown as a NegativeAnswer.
    MeasureRequest prepare_or_throw(Station& station, const Config& config);
    /// Runs a request that `prepare` made for the configuration, and measures the default's rounding if that is needed.
    Reply run(Station& station, const Config& config, MeasureRequest& request, const std::stop_token& stop = {});
    Measurement run_or_throw(Station& station, const Config& config, MeasureRequest& request);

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

    std::variant<Compiled, Fault> compile(Station& station, const Config& config, double* compile_ms,
                                          const std::stop_token& stop);
    /// With its data, and with the job's reference kernel if it needs one.
    MeasureRequest assemble(Station& station, const Compiled& compiled, int draw, const std::stop_token& stop);
    void note_variables(const Variant& variant);
    void add_anchor(MeasureRequest& request, Variant anchor) const;
    bool default_has_variables(Station& station, const std::stop_token& stop);
    std::optional<Fault> find_anchor(Station& station, const Config& last_resort, const std::stop_token& stop);
    std::optional<Fault> try_anchor(Station& station, const Compiled& compiled, const std::stop_token& stop);
    std::optional<Roundings> rounding_for(Station& station, const Config& config, const MeasureRequest& request,
                                          const std::stop_token& stop);
    /// Whether the data is streamed, and too large for a reference to run on the device.
    [[nodiscard]] bool only_expect_can_verify(const MeasureRequest& request, const Station& station) const;
    [[nodiscard]] std::string anchor_name() const;

    const Resolver& resolver_;
    std::vector<Config> defaults_;
    VariableFinder variables_;

    /// The default, or the configuration that stands in for it.
    std::mutex anchor_mutex_;
    std::size_t defaults_tried_ = 0;
    std::optional<Compiled> anchor_;
    std::optional<bool> default_has_variables_;

    mutable std::mutex facts_mutex_;
    Config anchor_config_;
    std::set<std::string> notes_;
    std::set<std::string> variables_with_expect_;
    bool has_other_variables_ = false; ///< That are verified.
    /// The anchor's, on the first draw, with a hash of the expectations that it holds for.
    std::optional<std::pair<Hash, std::optional<Roundings>>> rounding_;
};

} // namespace gputune
