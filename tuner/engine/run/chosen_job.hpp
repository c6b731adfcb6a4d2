#pragma once

// The devices that `run` and `schedule` work on, and a job in its best configuration on each.

#include "tuner/engine/selection.hpp"

namespace gputune {

struct Devices {
    /// Opens each that `list` names, with commas between, or else the default, and says what they are.
    Devices(const std::string& list, const Environment& environment);

    std::vector<std::unique_ptr<Executor>> owned;
    std::vector<Executor*> executors;
    std::vector<std::string> names; ///< As --device spells them. One that is listed again is "cuda:0 (2)".

    [[nodiscard]] std::size_t size() const { return executors.size(); }
    /// Their hardware, for people.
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
    /// Takes the stored best, else that of the job's lock file, else the nearest in either, else the default.
    ChosenJob(const BoundJob& job, Executor& device, const Environment& given);

    /// Verifies it against the job's truth, after `adjust` has had its say. A nearest match that fails gives way to the
    /// default. Throws NegativeAnswer.
    Measurement verify(const std::function<void(MeasureRequest&)>& adjust);
    /// With its data, and with no truth. The reason if it does not compile.
    [[nodiscard]] std::variant<Variant, std::string> compile() const;
    /// Of the job, its configuration and the kind of device.
    [[nodiscard]] Hash fingerprint() const;

    Executor& executor;
    const Environment& environment;
    JobCase job_case;
};

} // namespace gputune
