#pragma once

#include "profiler/job/data/prepare_run.hpp"
#include "profiler/job/job.hpp"

namespace gputune {

/// Protects the input files from one run of `prepare`. The script gets copies of its data, since root ignores
/// permissions. It can still find an original by itself, so each file is backed up too. Originals are never restored,
/// since the user may have made the change.
class PrepareInputs {
public:
    /// Puts a copy of each file under `inputs:` in `work`, the script's folder. `files` are as
    /// DataFiles::prepare_inputs gives them. Says which files have changed since a killed run saved them.
    PrepareInputs(const Job& job, std::vector<fs::path> files, fs::path work);

    /// Where the script is to find one of the files.
    fs::path whole_path(const fs::path& file);
    /// A folder that is removed after the run.
    [[nodiscard]] fs::path scratch() const { return staging_.path() / "scratch"; }
    /// Throws InputError if an original has changed (its backup is kept), or if a copy given by absolute path has.
    void refuse_changes() const;
    /// Leaves only the script's results in `work`, in a form that outlasts this object and a move of the folder.
    void keep_only_results() const;

private:
    [[nodiscard]] fs::path saved_copy_of(const fs::path& file) const;
    [[nodiscard]] fs::path mirrored(const fs::path& file) const {
        return staging_.path() / "mirror" / file.relative_path();
    }
    void make_mirror();

    const Job& job_;
    std::vector<fs::path> files_;
    fs::path work_;
    DraftFolder staging_;
    std::map<fs::path, fs::path> copies_; ///< Maps each copy in `work` to its original.
    bool scripts_are_displaced_ = false;  ///< Some scripts are from another revision.
    bool has_mirror_ = false;
};

} // namespace gputune
