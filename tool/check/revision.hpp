#pragma once

// An earlier version of the user's files: a git commit, or a baseline that was saved in the store.

#include "db/store.hpp"
#include "profiler/base/files.hpp"

#include <vector>

namespace gputune::gate {

/// Paths are absolute, and name files by where they would be in the working tree. For one thread at a time.
class Revision {
public:
    virtual ~Revision() = default;
    /// "main (3f2a9c1)", "the saved baseline 'v1'"
    [[nodiscard]] virtual std::string title() const = 0;
    /// Whether the file is the revision's own, and not borrowed from the working tree.
    virtual bool has(const fs::path& file) = 0;
    /// As a job's Locator. What it names lasts as long as this object.
    virtual fs::path locate(const fs::path& file) = 0;
    /// Its own files that lie directly in the folder.
    virtual std::vector<fs::path> files_in(const fs::path& folder) = 0;
    /// The jobs that it is known to have protected, wherever they lie.
    [[nodiscard]] virtual std::vector<fs::path> jobs() const { return {}; }
};

/// The saved baseline of that name, or else the commit of the repository that holds `folder`. Throws InputError if
/// there is neither.
std::unique_ptr<Revision> open_revision(const std::string& name, const fs::path& folder, const fs::path& store_path);

/// Keeps the files in the store. `folder` is as for `open_revision`.
void save_revision(const std::string& name, const std::vector<fs::path>& jobs, const std::vector<fs::path>& files,
                   const fs::path& folder, const fs::path& store_path);

} // namespace gputune::gate
