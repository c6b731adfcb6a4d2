#pragma once

// The devices that `run` and `schedule` work on, and a job in its best configuration on each.

#include "tuner/engine/selection.hpp"

namespace gputune {

struct Devices {
    /// Opens and reports each device in the comma-separated `list`, or else the default device.
    Devices(const std::string& list, const Environment& environment);

    std::vector<std::unique_ptr<Executor>> owned;
    std::vector<Executor*> executors;
    std::vector<std::string> names; ///< As given in --device. A repeated one is "cuda:0 (2)".

    [[nodiscard]] std::size_t size() const { return executors.size(); }
    /// The devices' hardware, for display.
    [[nodiscard]] std::string description() const;
    [[nodiscard]] Json json() const;
};

/// The configuration that a job runs in, and where it came from.
struct ChosenConfig {
    Context context;
    Config config;
    std::optional<Winner> winner; ///< Nothing for the default.

    /// "exact", "other_size", "other_device", "stale" or "default".
    [[nodiscard]] std::string match() const { return std::string(winner ? name_of(winner->match) : "default"); }
    [[nodiscard]] Json json() const;
};

/// One case of a job on one device.
struct ChosenJob : ChosenConfig {
    /// Uses the stored best, else the lock file's best, else the nearest match in either, else the default.
    ChosenJob(const BoundJob& job, Executor& device, const Environment& given);

    /// Verifies the job, after `adjust` has edited the request. If a nearest match fails, falls back to the default.
    /// Throws NegativeAnswer.
    Measurement verify(const std::function<void(MeasureRequest&)>& adjust);
    /// Returns the variant with its data but no expected outputs, or the compile error.
    [[nodiscard]] std::variant<Variant, std::string> compile() const;
    /// A hash of the job, its configuration and the kind of device.
    [[nodiscard]] Hash fingerprint() const;

    Executor& executor;
    const Environment& environment;
    JobCase job_case;
};

} // namespace gputune
