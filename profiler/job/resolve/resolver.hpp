#pragma once

#include "profiler/job/bound_job.hpp"

namespace gputune {

/// The work of one launch, as `work:` declares it.
struct DeclaredWork {
    std::optional<double> flops;
    std::optional<double> bytes;
};

/// Turns configurations of a bound job into Variants. A configuration sets each of the job's parameters; any other
/// setting is the device's own. Faults of the job are InputErrors. A grid or block that is zero, negative or too
/// large is left for the device's limits to refuse. Any thread may call any member, and copies share their data.
class Resolver {
public:
    /// Reads the sources and their headers, and no data.
    explicit Resolver(BoundJob job);

    [[nodiscard]] const BoundJob& job() const;

    /// Runs `prepare` and makes the data when they are first needed. Equal data is the same Blob each time.
    /// Each `draw` has other random fills. Only draw 0 has the expectations that are not computed from the buffers.
    [[nodiscard]] Variant resolve(const Config& config, int draw = 0) const;
    [[nodiscard]] bool has_random_fills() const;
    /// The same programs and launches without Blobs. Sizes and values that only a file can give are zero.
    [[nodiscard]] Variant resolve_without_data(const Config& config) const;
    /// Nothing in a job without `reference:`. It has only the buffers that it uses, with no `expected`. It follows
    /// just the parameters that its data, defines, kernels and repeats name, so for most jobs it never changes.
    [[nodiscard]] std::optional<Variant> reference(const Config& config, int draw = 0) const;

    /// The golden configuration, given the complete default. It is the default as written in the job file, so that a
    /// value from --set is not checked against itself.
    [[nodiscard]] Config trusted(const Config& default_config) const;

    /// The value that the search minimises: `objective:`, or else the time.
    [[nodiscard]] double score(const Config& config, double time_ms) const;
    [[nodiscard]] DeclaredWork work(const Config& config) const;

    /// Hashes all that a stored trial depends on, except the device and the configuration. Never runs `prepare`.
    /// `default_config` is the complete default, and counts only if outputs are verified against it. With `verbatim`,
    /// the comments and layout of the sources count too.
    [[nodiscard]] Hash fingerprint(const Config& default_config, bool verbatim = false) const;
    /// Hashes only the contents of the sources and headers.
    [[nodiscard]] Hash source_hash(bool verbatim = false) const;
    /// The sources and headers, as `files` names them.
    [[nodiscard]] std::vector<fs::path> source_files() const;
    /// The job's file, sources, headers, data and `prepare` inputs, by their absolute paths before Job::locate.
    [[nodiscard]] std::vector<fs::path> files() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace gputune
