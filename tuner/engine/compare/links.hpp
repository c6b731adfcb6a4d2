#pragma once

// Symbolic links are part of a revision, like its files: retargeting one is an edit.

#include "profiler/job/locator.hpp"

#include <map>
#include <optional>

namespace gputune::gate {

/// Reads a link's target, which is relative to its folder. Returns nothing if the path is not a link.
using LinkReader = std::function<std::optional<fs::path>(const fs::path&)>;

std::optional<fs::path> link_on_disk(const fs::path& path);

/// An absolute path with no link, "." or ".." left in it. It need not exist. Throws InputError for a loop.
fs::path follow_links(const fs::path& path, const LinkReader& link_at);

/// The final target of each link to a folder.
using FolderLinks = std::map<fs::path, fs::path>;

/// A locator for the working tree that records the links it follows in `seen`, which must outlive it.
Locator noting_links(FolderLinks& seen);

} // namespace gputune::gate
