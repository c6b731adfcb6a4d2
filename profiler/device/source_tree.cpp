#include "profiler/device/source_tree.hpp"

#include "profiler/base/cache_sweep.hpp"

namespace gputune {
namespace {

/// Every edit makes another, so making one is the time to drop those that are no longer used.
fs::path folder_for(const Hash& sources) {
    fs::path folder = cache_directory("sources") / sources;
    std::error_code absent;
    fs::last_write_time(folder, fs::file_time_type::clock::now(), absent);
    return absent ? swept_cache_directory("sources") / sources : folder;
}

} // namespace

SourceTree::SourceTree(const Sources& sources)
    : root_(folder_for(sources.hash)), main_file_(root_ / sources.files.front().name) {
    for (const std::string& folder : sources.include_directories) {
        include_options_.push_back("-I" + (root_ / folder).string());
        // An include that climbs out of a folder with "../" needs that folder to exist.
        fs::create_directories(root_ / folder);
    }
    for (const SourceFile& file : sources.files) {
        const fs::path path = root_ / file.name;
        // A power cut can leave a file that has its name but not its contents.
        if (std::error_code absent; fs::file_size(path, absent) != file.text.size()) {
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
