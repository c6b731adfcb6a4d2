#pragma once

// The rule that selects a winner. Every command, lock files and libgputune go through `choose`.

#include "db/winners.hpp"
#include "profiler/base/config.hpp"
#include "profiler/job/bound_job.hpp"

#include <span>

namespace gputune {

/// The parts of a job needed to validate a winner. Stores and locks keep it for callers that cannot read the job file.
struct JobOutline {
    std::vector<NamedExpression> derived; ///< The constants derived from other constants or the device.
    std::vector<ParameterSpec> parameters;
    /// Nothing where only the constraints are known, as in what was stored before 0.3.0.
    std::optional<Config> default_config;
    std::vector<Expression> constraints;
    std::vector<StepSpec> steps; ///< Only their grids, blocks, shared memory and repeats.
};

Json outline_to_json(const JobOutline& outline);
JobOutline outline_from_json(const Json& json);

/// Only this many of a job's newest contexts are searched for a winner.
constexpr std::int64_t most_contexts_considered = 1000;

/// A job as it is now, at one size, on one device.
struct Query {
    Context context;
    JobOutline outline;
};

/// Picks the nearest of a job's winners, given oldest first, whose values are still the job's and which passes the
/// constraints and the device's limits. The result has its `match`, and a `config` that sets every parameter.
/// Among equally near ones, a later winner replaces one that it competed with or is faster than, so a search that --set
/// narrowed cannot displace a better result.
/// If it rules all of them out, `why_not` gets the reason for the nearest.
std::optional<Winner> choose(std::span<const Winner> winners, const Query& query, std::string* why_not = nullptr);

/// The current winner in exactly this context, even if the job no longer has its values or its default.
std::optional<Winner> latest_winner(const Store& store, const Context& context);

inline bool is_exact(const std::optional<Winner>& winner) {
    return winner && winner->match == Match::exact;
}

/// "matmul", or "matmul (N=1024)" for one of several cases.
std::string title_of(const std::string& job, const std::string& case_name);
inline std::string title_of(const Context& context) {
    return title_of(context.job, context.case_name);
}

/// A sentence for the user: "the best of saxpy was tuned at another size (N=1000)".
std::string describe_match(const std::optional<Winner>& winner, const Context& wanted);

/// A placeholder for an untuned device. It has the limits of `like`, unless it is known to be of another kind.
DeviceInfo untuned_device(const std::string& name, std::optional<DeviceKind> kind, const DeviceInfo& like);

} // namespace gputune
