#pragma once

#include "profiler/base/error.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/device/trial.hpp"
#include "tuner/engine/select/rule.hpp"
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gputune::gate {

// A sequential test on paired timings of whether one version is slower. It stays valid however often it is run.

enum class Outcome : std::uint8_t { same, faster, slower, wrong, is_new, inconclusive };

constexpr std::string_view name_of(Outcome outcome) {
    constexpr std::array<std::string_view, 6> names = {"same", "faster", "slower", "wrong", "new", "inconclusive"};
    return names.at(static_cast<std::size_t>(outcome));
}

/// The probability that the true median ever lies outside its interval, over all tests together.
constexpr double error_chance = 0.001;

/// Each ratio is one round's new time over its old time. Nothing is assumed of their distribution. The result is their
/// median, with bounds of 0 and infinity until there are enough rounds to say more.
Interval interval_of(std::vector<double> ratios);

/// `same`, `faster` or `slower`, or nothing while more rounds could change the answer. `threshold` is 0.03 for 3%.
/// The last look always answers, if only with `inconclusive`.
std::optional<Outcome> decide(const std::vector<double>& ratios, double threshold, bool last_look);

/// What one version of a case ran with.
struct SideResult {
    Config config;
    std::string origin;            ///< "lock", "store" or "default".
    std::optional<double> time_ms; ///< Nothing where it was not timed.
};

/// The result of one case of one job.
struct CaseResult {
    std::string job;
    std::string case_name;
    std::string file;
    Outcome outcome = Outcome::is_new;
    Status status = Status::ok; ///< How the case failed, if it is `wrong`.
    std::string reason;         ///< Explains the outcome where the ratio does not.
    bool bad_input = false;     ///< The job's file is at fault, and not its kernel.
    bool identical = false;     ///< Same machine code, launch and data, so timing was skipped.
    std::optional<Interval> ratio;
    std::size_t rounds = 0;
    std::optional<SideResult> now;
    std::optional<SideResult> before;
    std::string truth; ///< What the output was checked against.
    std::vector<OutputCheck> checks;
    std::vector<std::string> notes;
    double elapsed_ms = 0;
};

/// A job, or one case of it, that the baseline has and the working tree does not.
struct Vanished {
    std::string job;
    std::string case_name;
    std::string file;
};

struct Policy {
    double threshold = 0;
    double budget_ms = 0; ///< The timing budget per case.
    bool allow_new = false;
    bool allow_removed = false;
    bool allow_changed = false;
};

struct CheckResult {
    DeviceInfo device;
    std::string baseline; ///< Empty when there is none, as for --save alone.
    Policy policy;
    std::vector<CaseResult> cases;
    std::vector<Vanished> vanished;
};

/// Whether a job's files or its kernel are at fault, and not the device, the toolchain or Ctrl-C.
inline bool is_the_jobs_fault(const Error& error) {
    return error.code() == ExitCode::bad_input || error.code() == ExitCode::no;
}

/// Whether nothing was compared, and the user has not said that this is expected.
bool fails_for_being_new(const CheckResult& result);
ExitCode exit_code_of(const CheckResult& result);
/// One sentence that says whether the check passed, and why not.
std::string conclusion_of(const CheckResult& result);

} // namespace gputune::gate
