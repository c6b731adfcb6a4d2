#pragma once

#include "profiler/base/files.hpp"
#include "tuner/engine/compare/revision.hpp"

#include <map>
#include <set>

namespace gputune::gate {

/// The top of the working tree that holds the folder. Outside one, returns nothing and sets `why_not` to git's error.
std::optional<fs::path> repository_of(fs::path folder, std::string* why_not = nullptr);

/// The paths that git ignores below the folder, as `folder / NAME`. A wholly ignored folder is listed as one entry.
std::set<fs::path> ignored_by_git(const fs::path& folder);

/// A commit, whose files are copied out as they are asked for. The repository and its index are only read.
/// What git does not track, such as large inputs, comes from the working tree.
class GitRevision : public Revision {
public:
    /// Throws InputError when the repository has no such commit.
    GitRevision(fs::path repository, std::string name);

    [[nodiscard]] std::string title() const override;
    bool has(const fs::path& file) override;
    std::optional<fs::path> link_at(const fs::path& path) override;
    fs::path locate(const fs::path& file) override;
    std::set<fs::path> names_in(const fs::path& folder) override;

private:
    enum class Kind : std::uint8_t { file, program, link, submodule };
    struct Entry {
        Kind kind = Kind::file;
        std::string object;
        std::optional<fs::path> target; ///< A link's target, once it has been read.
    };
    /// A path with the commit's links resolved, and the commit that owns it: this one or a submodule's.
    struct Place {
        GitRevision& owner;
        fs::path path;
    };

    Place follow(const fs::path& path);
    /// The path's folder must contain no links.
    GitRevision& owner_of(const fs::path& path);
    GitRevision& submodule(const fs::path& folder, const Entry& entry);
    fs::path copy_out(const fs::path& path, const Entry& entry);

    fs::path repository_;
    std::string name_;
    std::string commit_;
    std::map<fs::path, Entry> entries_;
    std::set<fs::path> tracked_now_;
    std::map<fs::path, fs::path> copied_;
    std::map<fs::path, std::unique_ptr<GitRevision>> submodules_;
    TemporaryDirectory copies_{swept_cache_directory("scratch")};
};

} // namespace gputune::gate
