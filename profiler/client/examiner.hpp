#pragma once

#include "profiler/client/station.hpp"
#include "profiler/job/resolver.hpp"

#include <mutex>
#include <set>

namespace gputune {

/// What a reason calls that truth.
constexpr std::string_view default_as_truth = "the default configuration";

/// Gets configurations of one job ready to be measured: compiled, with their data, and with the truth that they are
/// held to. Any thread may call it. The resolver must outlive it.
class Examiner {
public:
    /// Without a `reference:`, the first of `defaults` that works is the truth for buffers with no `expect`.
    Examiner(const Resolver& resolver, std::vector<Config> defaults);

    /// A request with default sampling, or why the configuration cannot run. Throws NegativeAnswer if the truth cannot.
    std::variant<MeasureRequest, Fault> prepare(Station& station, const Config& config, double* compile_ms = nullptr,
                                                const std::stop_token& stop = {});
    /// For a command that runs one configuration: a Fault is thrown as a NegativeAnswer.
    MeasureRequest prepare_or_throw(Station& station, const Config& config);

    [[nodiscard]] const Resolver& resolver() const { return resolver_; }
    /// What results are checked against, for the output: "`expect`", "the reference kernel", "the default
    /// configuration".
    [[nodiscard]] std::string truth() const;
    /// Whether nothing independent of the kernel says what is right.
    [[nodiscard]] bool truth_is_a_configuration() const;
    /// What the compiler had to say, such as why nvcc was used.
    [[nodiscard]] std::set<std::string> notes() const;

private:
    std::variant<Variant, Fault> build(Station& station, const Config& config, double* compile_ms,
                                       const std::stop_token& stop);
    std::optional<Fault> find_anchor(Station& station, const Config& last_resort, const std::stop_token& stop);
    [[nodiscard]] std::string anchor_name() const;

    const Resolver& resolver_;
    std::vector<Config> defaults_;

    /// The configuration that is the truth.
    std::mutex anchor_mutex_;
    std::size_t defaults_tried_ = 0;
    std::optional<Variant> anchor_;

    mutable std::mutex facts_mutex_;
    Config anchor_config_;
    std::set<std::string> notes_;
};

} // namespace gputune
