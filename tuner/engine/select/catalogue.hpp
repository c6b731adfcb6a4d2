#pragma once

// Selects winners for a caller that has no job file, using what earlier commands recorded about the job.

#include "tuner/engine/select/rule.hpp"

#include <map>

namespace gputune {

/// A hash of a source or job file that ignores comments and layout.
Hash hash_of_meaning(std::string_view text, bool is_job);
/// Hashes only the size and the first mebibyte, so that a look-up stays quick. The result starts with the mark.
std::string hash_of_data(const fs::path& file);
constexpr std::string_view data_hash_mark = "data ";

/// Compares recorded files with those on this machine, and reads each only once.
class FileChecker {
public:
    /// Ordered from best to worst.
    enum class State : std::uint8_t { same, elsewhere, edited };
    /// Relative paths start from `folder`. So does the part of a path after "/./", where that file exists, which lets a
    /// project move together with its store.
    explicit FileChecker(fs::path folder) : folder_(std::move(folder)) {}

    [[nodiscard]] fs::path locate(const std::string& recorded) const;
    /// Takes files as JobVersion lists them. A source's hash is that of its bytes, of its meaning, or both in that
    /// order.
    State state_of(const Config& files);

private:
    fs::path folder_;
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
