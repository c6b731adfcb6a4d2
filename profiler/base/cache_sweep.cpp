#include "profiler/base/cache_sweep.hpp"

#include "profiler/base/files.hpp"

namespace gputune {

fs::path swept_cache_directory(std::string_view name) {
    constexpr std::chrono::hours abandoned_after(24 * 7);
    fs::path root = cache_directory(name);
    std::error_code removed_meanwhile;
    for (const fs::directory_entry& entry : fs::directory_iterator(root, removed_meanwhile)) {
        const fs::file_time_type touched = entry.last_write_time(removed_meanwhile);
        if (!removed_meanwhile && touched < fs::file_time_type::clock::now() - abandoned_after) {
            fs::remove_all(entry, removed_meanwhile);
        }
    }
    return root;
}

} // namespace gputune
