#pragma once

// Provides a job's winners to a build: reads them from the store or a lock file, and writes lock files.

#include "tuner/engine/selection.hpp"

namespace gputune {

struct BestCase {
    JobCase job_case;
    std::optional<Winner> winner; ///< The nearest, if none is exact.
    std::string objection;        ///< Why a stored winner is withheld, if its match does not explain that.
    bool headers_first = false;   ///< See BuildSettings.
};

/// Launches nothing, except to verify an exact match that only a version before 0.2.0 has verified.
std::vector<BestCase> best_from_store(const Job& job, Executor& executor, const Environment& environment);

/// `device` is a kind of device or a part of a name, and may be empty if the lock has only one.
std::vector<BestCase> best_from_lock(const Job& job, const std::string& device);

/// Adds the store's exact matches to the job's lock file, and returns the whole lock. Needs no device, because the
/// store has their properties. Entries for other devices are kept, as a colleague may have locked them.
Lock lock_best(const Job& job, const std::string& device, const Environment& environment);

struct LaunchSettings {
    std::string kernel; ///< With its template arguments filled in.
    Extent grid{};
    Extent block{};
    std::int64_t shared = 0;

    bool operator==(const LaunchSettings&) const = default;
};

/// A winner's build settings, evaluated for the requested size.
struct BuildSettings {
    explicit BuildSettings(const BestCase& best);

    Context context;
    Winner winner;
    Config parameters;         ///< The job's parameters, without the device's.
    std::vector<Macro> macros; ///< The job's defines, and the parameters that reach the source as macros.
    std::vector<std::string> options;
    std::vector<LaunchSettings> launches; ///< One for each step, however often it repeats.
    Sources sources;
    /// Whether to include the library headers that the source starts with before defining the parameters, as tuning
    /// does. A build needs that only where a parameter's name clashes in one of them.
    bool headers_first = false;

    /// -D flags, escaped for nvcc and not for a shell.
    [[nodiscard]] std::vector<std::string> flags() const;
    /// The same as #define lines, for -include.
    [[nodiscard]] std::string macros_header() const;
    /// The parameters that the flags do not pass to the source.
    [[nodiscard]] std::vector<std::string> missing_from_flags() const;
};

enum class BuildForm : std::uint8_t { flags, macros };

/// Compiles the job's sources with nvcc as a user would, once for each winner, and reports a failure with a fix. Does
/// nothing if nvcc is not installed. Sets `headers_first` if the macros need that to build.
void check_build(BestCase& best, BuildForm form, const Environment& environment);

} // namespace gputune
