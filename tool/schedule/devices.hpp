#pragma once

// The devices that `run` and `schedule` work on, and a job in its best configuration on each.

#include "profiler/client/examiner.hpp"
#include "tool/best/choice.hpp"

namespace gputune {

struct Devices {
    /// Opens each that --device lists, with commas between, or else the default. Says on standard error what they are.
    explicit Devices(const CommonOptions& options);

    std::vector<std::unique_ptr<Station>> owned;
    std::vector<Station*> stations;
    std::vector<std::string> names; ///< As --device spells them. One that is listed again is "cuda:0 (2)".

    [[nodiscard]] std::size_t size() const { return stations.size(); }
    /// Their hardware, for people.
    [[nodiscard]] std::string description() const;
    [[nodiscard]] Json json() const;
};

/// One case of a job on one device.
struct ChosenJob {
    /// The stored best, else that of the job's lock file, else the nearest in either, else the default.
    ChosenJob(const BoundJob& job, Station& device, const std::optional<Store>& store);

    /// The request that verifies it. Throws NegativeAnswer if it does not compile.
    MeasureRequest prepare() { return examiner.prepare_or_throw(station, config); }
    /// With its data, and with no truth. The reason if it does not compile.
    [[nodiscard]] std::variant<Variant, std::string> compile() const;
    /// "exact", "other_size", "other_device", "stale" or "default".
    [[nodiscard]] std::string match() const;
    /// "BLOCK=256 (the stored best)"
    [[nodiscard]] std::string description() const;
    /// Of the job, its configuration and the kind of device.
    [[nodiscard]] Hash fingerprint() const;

    Station& station;
    Subject subject;
    Examiner examiner;
    std::optional<Choice> choice;
    Config config;
};

/// The same case on another device, at the same size even where constants depend on the device.
BoundJob rebind(const BoundJob& job, const DeviceInfo& device);

} // namespace gputune
