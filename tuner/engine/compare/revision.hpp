#pragma once

// An earlier version of the user's files: a git commit, or a baseline that was saved in the store.

#include "db/store.hpp"

#include "profiler/job/job.hpp"
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace gputune::gate {

// Symbolic links are part of a revision, like its files: retargeting one is an edit.

/// Reads a link's target, which is relative to its folder. Returns nothing if the path is not a link.
using LinkReader = std::function<std::optional<fs::path>(const fs::path&)>;

std::optional<fs::path> link_on_disk(const fs::path& path);

/// An absolute path with no link, "." or ".." left in it. It need not exist. Throws InputError for a loop.
fs::path follow_links(const fs::path& path, const LinkReader& link_at);

/// The final target of each link to a folder.
using FolderLinks = std::map<fs::path, fs::path>;

/// A locator for the working tree that records the links it follows in `seen`, which must outlive it.
Locator noting_links(FolderLinks& seen);

/// Paths are absolute, and name files by where they would be in the working tree. Not thread-safe.
class Revision {
public:
    virtual ~Revision() = default;
    /// "main (3f2a9c1)", "the saved baseline 'v1'"
    [[nodiscard]] virtual std::string title() const = 0;
    /// Whether the file comes from the revision, and not from the working tree.
    virtual bool has(const fs::path& file) = 0;
    /// See LinkReader.
    virtual std::optional<fs::path> link_at(const fs::path& path) = 0;
    /// See Locator::file. The returned file exists for as long as this object.
    virtual fs::path locate(const fs::path& file) = 0;
    /// The names of the revision's files and folders directly in `folder`, which must be a real path.
    virtual std::set<fs::path> names_in(const fs::path& folder) = 0;
    /// The jobs that the revision is known to have covered, in any folder.
    [[nodiscard]] virtual std::vector<fs::path> jobs() const { return {}; }

    /// Resolves the path through the revision's own links.
    fs::path real_path(const fs::path& path);
    Locator locator();
};

/// The name of the entry of `folder` that is `path` or holds it. Nothing for a path that is not below the folder.
std::optional<fs::path> name_below(const fs::path& folder, const fs::path& path);

/// What `check --save` keeps.
struct Snapshot {
    std::vector<fs::path> jobs;
    std::vector<fs::path> files;
    FolderLinks links;
};

/// The saved baseline of that name, or else that commit of the repository that holds the first of `places`, which are
/// jobs or their folders. Throws InputError if there is neither.
std::unique_ptr<Revision> open_revision(const std::string& name, const std::vector<fs::path>& places,
                                        const fs::path& store_path);

/// Saves the files in the store. `place` is the first of the `places` that `open_revision` will be given.
void save_revision(const std::string& name, const Snapshot& snapshot, const fs::path& place,
                   const fs::path& store_path);

} // namespace gputune::gate
