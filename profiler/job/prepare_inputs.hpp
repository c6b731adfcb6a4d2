#pragma once

#include "profiler/job/job.hpp"
#include "profiler/job/prepare_run.hpp"

namespace gputune {

/// Keeps the files that `prepare` reads safe from it, for one run. Permissions would not do, since root ignores them.
class PrepareInputs {
public:
    /// Puts a copy of each file under `inputs:` in `work`, the script's folder, and a spare of every one of `files`
    /// in the cache. `files` are as DataFiles::prepare_inputs gives them.
    PrepareInputs(const Job& job, std::vector<fs::path> files, const fs::path& work);

    /// Where the script is to find one of the files.
    [[nodiscard]] fs::path whole_path(const fs::path& file) const;
    /// If the script changed any data through a whole path, puts it back and throws InputError.
    void undo_damage() const;
    /// Removes the copies in `work` that the script left as they were. The others are among its results.
    void remove_unchanged_copies() const;

private:
    [[nodiscard]] fs::path spare_of(const fs::path& file) const { return spares_.path() / file.relative_path(); }

    const Job& job_;
    std::vector<fs::path> files_;
    DraftFolder spares_;
    std::map<fs::path, fs::path> copies_; ///< The file that each is a copy of.
    bool runs_from_spares_ = false;
};

} // namespace gputune
