#pragma once

// Symbolic links belong to a revision as its files do: one that has been retargeted is an edit.

#include "profiler/job/locator.hpp"

#include <map>
#include <optional>

namespace gputune::gate {

/// What the link at a path says, which is relative to its folder. Nothing for anything that is no link.
using LinkReader = std::function<std::optional<fs::path>(const fs::path&)>;

std::optional<fs::path> link_on_disk(const fs::path& path);

/// An absolute path with no link, "." or ".." left in it. It need not exist. Throws InputError for a loop.
fs::path follow_links(const fs::path& path, const LinkReader& link_at);

/// Where each link to a folder leads in the end.
using FolderLinks = std::map<fs::path, fs::path>;

/// Of the working tree. It notes the links that it follows in `seen`, which must outlive it.
Locator noting_links(FolderLinks& seen);

} // namespace gputune::gate
