#include "profiler/device/source_tree.hpp"

namespace gputune {

SourceTree::SourceTree(const Sources& sources)
    : root_(cache_directory("sources") / sources.hash), main_file_(root_ / sources.files.front().name) {
    for (const std::string& folder : sources.include_directories) {
        include_options_.push_back("-I" + (root_ / folder).string());
        // An include that climbs out of a folder with "../" needs that folder to exist.
        fs::create_directories(root_ / folder);
    }
    for (const SourceFile& file : sources.files) {
        const fs::path path = root_ / file.name;
        if (!fs::exists(path)) {
            fs::create_directories(path.parent_path());
            write_file(path, file.text);
        }
    }
}

std::string SourceTree::with_user_names(std::string log) const {
    const std::string prefix = root_.string() + "/";
    for (std::size_t at = log.find(prefix); at != std::string::npos; at = log.find(prefix, at)) {
        log.erase(at, prefix.size());
    }
    return log;
}

} // namespace gputune
