#include "tuner/engine/compare/links.hpp"

#include "profiler/base/error.hpp"

namespace gputune::gate {
namespace {

fs::path follow_at_most(int& links_left, const fs::path& path, const LinkReader& link_at) {
    fs::path reached;
    for (const fs::path& part : path) {
        if (part == "..") {
            reached = reached.parent_path();
        } else if (part != "." && !part.empty()) {
            const std::optional<fs::path> target = link_at(reached / part);
            if (target && --links_left < 0) {
                throw InputError("{} is a loop of links", (reached / part).string());
            }
            reached = target ? follow_at_most(links_left, reached / *target, link_at) : reached / part;
        }
    }
    return reached;
}

} // namespace

std::optional<fs::path> link_on_disk(const fs::path& path) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    return no_link ? std::nullopt : std::optional(target);
}

fs::path follow_links(const fs::path& path, const LinkReader& link_at) {
    int as_many_as_linux_follows = 40;
    return follow_at_most(as_many_as_linux_follows, path, link_at);
}

Locator noting_links(FolderLinks& seen) {
    const auto link_at = [&seen](const fs::path& path) {
        return link_on_disk(path) ? std::optional(seen[path] = follow_links(path, link_on_disk)) : std::nullopt;
    };
    return {.folder = [link_at](const fs::path& folder) { return follow_links(folder, link_at); }};
}

} // namespace gputune::gate
