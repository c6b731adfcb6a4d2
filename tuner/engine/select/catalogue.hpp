#pragma once

// Selects winners for a caller that has no job file, using what earlier commands recorded about the job.

#include "tuner/engine/select/rule.hpp"

#include <map>

namespace gputune {

/// A hash of a source or job file that ignores comments and layout.
Hash hash_of_meaning(std::string_view text, bool is_job);

/// Compares recorded files with those on this machine, and reads each only once.
class FileChecker {
public:
    /// Ordered from best to worst.
    enum class State : std::uint8_t { same, elsewhere, edited };
    /// `files` is as in JobVersion. Each entry has the hash of the raw bytes, the hash_of_meaning, or both in order.
    State state_of(const Config& files, const fs::path& folder = {});

private:
    std::map<std::string, State> states_;
};

/// The version of the job that is on this machine, or else the one that a command saw last. If its files have been
/// edited since, nothing matches it exactly.
Query recorded_query(const Store& store, const StoredContext& stored, FileChecker& checker);

/// What a caller knows of the device that it asks about.
struct AskedDevice {
    std::string name;
    std::optional<DeviceKind> kind;
    std::optional<DeviceInfo> limits; ///< As reported by its driver.
};

/// Everything that a store or lock file has on one job or kernel. It is read up front, so that no file stays open.
class Catalogue {
public:
    Catalogue(const fs::path& file, const std::string& name);

    /// `size` gives some or all of the constants. Derived constants are computed, and the rest are as tuned. Throws
    /// NegativeAnswer, with the reason, if there is no winner, and InputError for a constant that the job lacks.
    [[nodiscard]] Winner find(const AskedDevice& device, const Config& size, bool nearest) const;

private:
    struct Known {
        std::vector<Winner> winners; ///< Oldest first.
        std::vector<Query> queries;  ///< One for each size and device that was tuned, newest first.
    };

    void read_store(const fs::path& path);
    void read_lock_file(const fs::path& path);
    [[nodiscard]] std::optional<Query> moved(Query query, const AskedDevice& device, const Config& size) const;

    std::string name_;
    std::string why_empty_;
    std::map<std::string, Known> jobs_;
};

} // namespace gputune
