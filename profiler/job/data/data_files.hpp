#pragma once

#include "profiler/job/bound_job.hpp"
#include "profiler/job/data/npy.hpp"

#include <exception>

namespace gputune {

class PrepareInputs;

/// The limit for the data of one configuration.
std::size_t host_memory_bytes();

/// A .npy or raw file that a job names.
struct DataFile {
    std::string name; ///< As the job spells it.
    fs::path path;    ///< Where its bytes are.
    std::size_t bytes = 0;
    std::optional<ArrayLayout> layout; ///< Nothing for a raw file.
    bool prepared = false;             ///< Written by `prepare`.
};

/// Finds a bound job's data files: among those that `prepare` writes, else beside the job.
class DataFiles {
public:
    explicit DataFiles(const BoundJob& job) : job_(job) {}

    /// Runs `prepare` first, unless the cache has its files. `place` is for messages.
    const DataFile& open(const std::string& name, const std::string& place);
    /// The hash of a file's contents, computed once.
    const Hash& hash_of(const fs::path& path);
    /// Throws an InputError about the file, with what `prepare` printed if it wrote it.
    [[noreturn]] void refuse(const DataFile& file, const std::string& place, std::string_view cause);

    // The rest never run `prepare`.

    /// A hash that identifies the contents of the file that `open` would find.
    Hash recipe(const std::string& name, const std::string& place);
    /// The data and the inputs of `prepare` that exist, as `beside_job` gives them, even for a job with faults.
    [[nodiscard]] std::vector<fs::path> files() const;
    /// The header comment for an array that `run` saves at `path`. If the job would look there for a file that
    /// `prepare` has made instead, the comment marks the array as not an input of this job. Otherwise it is empty.
    [[nodiscard]] std::string comment_for_output(const fs::path& path) const;

private:
    /// The absolute path of a file beside the job, before Job::locate; nothing if there is no such file.
    [[nodiscard]] std::optional<fs::path> beside_job(const std::string& name) const;
    /// The same, but nothing for an array that has the mark of `comment_for_output`.
    [[nodiscard]] std::optional<fs::path> data_beside_job(const std::string& name) const;
    /// The names of the data files, as the job spells them.
    [[nodiscard]] std::vector<std::string> names() const;
    /// The files that `prepare` is known to read, as `beside_job` gives them.
    [[nodiscard]] std::vector<fs::path> prepare_inputs() const;
    [[nodiscard]] std::string with_whole_path(const std::string& word, PrepareInputs& inputs) const;
    Hash prepare_key();
    void write_manifest(const fs::path& folder, const std::vector<fs::path>& modules) const;
    /// Whether a folder of prepared files, and the modules that made it, are as they were when it was made.
    bool is_whole_and_current(const fs::path& folder);
    const fs::path& prepared_folder();
    void run_prepare(const fs::path& folder);
    [[noreturn]] void refuse_absent(const std::string& name, const std::string& place) const;
    [[noreturn]] void refuse_unwritten(const std::string& name, const std::string& place);

    const BoundJob& job_;
    fs::path prepared_;
    Descriptor prepared_hold_;
    std::exception_ptr prepare_failure_; ///< Rethrown for later configurations, without rerunning the script.
    std::map<std::string, DataFile> opened_;
    std::map<fs::path, Hash> hashes_;
};

} // namespace gputune
