#pragma once

#include "profiler/device/binary.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gputune {

/// How one buffer or variable passed verification.
struct OutputCheck {
    enum class Kind : std::uint8_t { elements, sum, none, sorted, unchanged };
    enum class Limit : std::uint8_t { exact, rounding, tolerance };
    static constexpr std::array<std::string_view, 5> kind_names = {"elements", "sum", "none", "sorted", "unchanged"};
    static constexpr std::array<std::string_view, 3> limit_names = {"exact", "rounding", "tolerance"};

    std::string name;
    Kind kind = Kind::none;
    Limit limit = Limit::exact;
    std::string against; ///< "`expect`", "the default configuration".
    std::uint64_t count = 0;
    std::uint64_t written = 0; ///< Where there is a fill, only elements that end with another value count.
    double error_share = 0;    ///< The largest error as a share of what is allowed.
};

enum class Status : std::uint8_t { ok, wrong, compile, limits, crash, timeout };

constexpr std::array<std::string_view, 6> status_names = {"ok", "wrong", "compile", "limits", "crash", "timeout"};

constexpr std::string_view name_of(Status status) {
    return status_names.at(static_cast<std::size_t>(status));
}

/// One kernel of a configuration: a job has one, a pipeline several.
struct StepFacts {
    std::string kernel;
    Extent grid{};
    Extent block{};
    std::int64_t dynamic_shared = 0;
    Resources resources;
    double occupancy = 0; ///< Theoretical, 0 to 1; 0 on the CPU.
    double time_ms = 0;   ///< The median of this step alone.
};

/// One visit to one configuration. A failure is a trial like any other, with a reason and no time.
struct Trial {
    Config config;
    Status status = Status::ok;
    std::string reason;
    std::vector<double> samples_ms; ///< The timed launches in order, without warm-up.
    double time_ms = 0;             ///< Their median.
    double score = 0;               ///< The objective to minimise; by default, the time.
    int launches = 0;               ///< Includes warm-up and verification.
    double compile_ms = 0;          ///< 0 when the code was cached.
    std::vector<StepFacts> steps;   ///< Known once it compiles; empty in a replay.
    /// A hash of the machine code, launches and data. Configurations that share it are identical to the device.
    Hash identity;
    bool reused = false;    ///< From the store, or from a configuration of the same identity; nothing was launched.
    std::size_t device = 0; ///< Which of the evaluator's devices ran it.
    /// How each output was checked, if this visit verified it, and on how many draws of the random fills.
    std::vector<OutputCheck> checks;
    int draws = 0;
    Cause cause = Cause::configuration; ///< Meaningful only for a failure.
};

} // namespace gputune
