#pragma once

// All that has been measured so far. Scores are kept as logarithms, so a difference is a ratio.

#include "profiler/device/trial.hpp"
#include "tuner/search/rows.hpp"

namespace gputune::searching {

/// One visit that worked.
struct Reading {
    double value = 0;
    double time_ms = 0;
    std::size_t samples = 0;
    std::size_t device = 0;
    /// A single launch with no warm-up. These are off by several percent, usually in one direction on a given GPU.
    bool brief = false;
};

/// A set of configurations with the same machine code and launch.
struct Arm {
    std::size_t entry = 0; ///< The entry that represents them all.
    std::vector<Reading> readings;
    std::vector<StepFacts> steps;
    bool failed = false;
};

/// A configuration that has been asked for.
struct Entry {
    Config config;
    std::optional<Row> row;         ///< Nothing for a default that has values outside the space.
    std::optional<std::size_t> arm; ///< Nothing until it has worked.
    int pending = 0;                ///< The number of visits in flight.
    bool ended = false;             ///< Whether any visit has ended. The fields below are from the first.
    double compile_ms = 0;
    double launch_ms = 0;
    double registers_wanted = 0; ///< Per thread, including spills. 0 when unknown.
};

struct Estimate {
    double value = 0;
    double error = 0;
};

class Observations {
public:
    Observations(const Space& space, std::size_t devices) : space_(space), device_bias_(devices) {}

    /// The configuration's entry, which is added if it is new.
    std::size_t entry_of(const Config& config);
    void note_submitted(std::size_t entry) { ++entries_[entry].pending; }
    void record(std::size_t entry, const Trial& trial);
    void forget_pending();
    /// Makes the entry the representative of its arm.
    void prefer(std::size_t entry);

    [[nodiscard]] bool holds(const Row& row) const { return by_row_.contains(row); }
    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
    [[nodiscard]] const std::vector<Arm>& arms() const { return arms_; }
    /// The entries with a finished visit, in order of first completion.
    [[nodiscard]] const std::vector<std::size_t>& ended() const { return ended_; }
    /// Nothing unless the entry works.
    [[nodiscard]] std::optional<std::size_t> working_arm(std::size_t entry) const;
    /// The arm's score, corrected to a sustained run on the first device.
    [[nodiscard]] Estimate estimate(std::size_t arm) const;
    /// The time that goes with the estimate. The two differ only under an objective.
    [[nodiscard]] double time_ms(std::size_t arm) const;
    /// The best few working arms, the leader first.
    [[nodiscard]] const std::vector<std::size_t>& contenders() const { return contenders_; }
    [[nodiscard]] std::optional<std::size_t> leader() const;
    /// See SearchResult::device_bias.
    [[nodiscard]] std::vector<std::optional<double>> device_bias() const;

private:
    void calibrate();
    void rank_all();
    void rank_contenders();
    /// The arm's readings, with each device's bias removed.
    [[nodiscard]] std::vector<double> values_of(const Arm& arm, bool brief) const;

    const Space& space_;
    std::vector<Entry> entries_;
    std::vector<Arm> arms_;
    std::vector<std::size_t> ended_;
    std::vector<std::size_t> contenders_;
    std::vector<std::size_t> revisited_;
    RowMap<std::size_t> by_row_;
    std::unordered_map<Hash, std::size_t> by_identity_;

    std::vector<std::optional<double>> device_bias_;
    double brief_bias_ = 0;
    double brief_noise_ = 0.02;
    double visit_noise_ = 0.01;
};

} // namespace gputune::searching
