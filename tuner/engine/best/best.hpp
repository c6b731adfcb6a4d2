#pragma once

// Hands a job's winners to a build: from the store, into a lock file, and out of one.

#include "tuner/engine/selection.hpp"

namespace gputune {

struct BestCase {
    JobCase job_case;
    std::optional<Winner> winner; ///< The nearest, if none is exact.
    std::string objection;        ///< Why a stored winner is not given, where its match does not say.
    bool headers_first = false;   ///< As BuildSettings has it.
};

/// Runs nothing but an exact match that only a version before 0.2.0 has verified.
std::vector<BestCase> best_from_store(const Job& job, Executor& executor, const Environment& environment);

/// `device` is a kind of device or a part of a name, and may be empty if the lock has only one.
std::vector<BestCase> best_from_lock(const Job& job, const std::string& device);

/// Adds the store's exact matches to the job's lock file, and returns the whole of it. It needs no device, because the
/// store knows each one's properties. Entries of other devices stay, as a colleague may have locked them.
Lock lock_best(const Job& job, const std::string& device, const Environment& environment);

struct LaunchSettings {
    std::string kernel; ///< With its template arguments filled in.
    Extent grid{};
    Extent block{};
    std::int64_t shared = 0;

    bool operator==(const LaunchSettings&) const = default;
};

/// A winner as a build takes it, worked out for the size that was asked for.
struct BuildSettings {
    explicit BuildSettings(const BestCase& best);

    Context context;
    Winner winner;
    Config parameters;         ///< The job's own, without the device's.
    std::vector<Macro> macros; ///< The job's defines, and the parameters that reach the source as macros.
    std::vector<std::string> options;
    std::vector<LaunchSettings> launches; ///< One for each step, however often it repeats.
    /// The library headers that the source starts with. Tuning defines the parameters after them.
    std::vector<std::string> leading_headers;
    bool headers_first = false; ///< Whether the build must do the same, since a parameter's name clashes in one.

    /// -D flags, escaped for nvcc and not for a shell.
    [[nodiscard]] std::vector<std::string> flags() const;
    /// The same as #define lines, for -include.
    [[nodiscard]] std::string macros_header() const;
    /// The parameters whose values the flags do not bring to the source.
    [[nodiscard]] std::vector<std::string> missing_from_flags() const;
};

enum class BuildForm : std::uint8_t { flags, macros };

/// Compiles the job's sources with nvcc as a user would, once for each winner, and reports a failure with its cure.
/// It does nothing where nvcc is not installed. It sets `headers_first` where that makes the macros build.
void check_build(BestCase& best, BuildForm form, const Environment& environment);

} // namespace gputune
