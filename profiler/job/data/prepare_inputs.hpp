#pragma once

#include "profiler/base/files.hpp"
#include "profiler/job/data/prepare_run.hpp"
#include "profiler/job/job.hpp"
#include <map>
#include <vector>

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

// Finds the project modules that a Python script uses. Scanning its text works before it runs, as a fingerprint
// requires. Running it also reveals modules found through sys.path or by a computed name.

/// The files that the import statements of `script` may mean, whether they exist or not. `top` is the folder of the
/// script that Python was started with, where absolute imports begin.
std::vector<fs::path> imported_files(std::string_view script, const fs::path& folder, const fs::path& top);

/// Environment variables that make Python compile the project's modules into `bytecode`, a new folder. This also avoids
/// stale bytecode, which Python trusts after an edit that keeps a file's size and mtime second. The bytecode of the
/// standard library and installed packages is linked from the cache, since compiling it takes seconds.
std::map<std::string, std::string> bytecode_environment(const fs::path& bytecode);
/// Gives the project's modules that were compiled there, and moves the bytecode of new libraries to the cache.
std::vector<fs::path> collect_compiled_modules(const fs::path& bytecode);

} // namespace gputune
