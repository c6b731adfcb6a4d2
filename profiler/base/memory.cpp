#include "profiler/base/memory.hpp"

#include "profiler/base/processors.hpp"

#include <algorithm>
#include <fstream>

namespace gputune {
namespace {

/// The memory that a cgroup uses, excluding reclaimable file cache.
std::size_t bytes_held(const std::filesystem::path& group) {
    std::ifstream statistics(group / "memory.stat");
    std::size_t held = 0;
    std::string name;
    for (std::size_t bytes = 0; statistics >> name >> bytes;) {
        held += name == "anon" || name == "shmem" ? bytes : 0;
    }
    return held;
}

} // namespace

MemoryRoom memory_room(const std::filesystem::path& root) {
    const auto bytes_of = [&](std::string_view key) {
        return std::strtoull(proc_field((root / "proc/meminfo").c_str(), key).c_str(), nullptr, 10) * 1024;
    };
    MemoryRoom room{bytes_of("MemTotal"), bytes_of("MemAvailable")};
    // The line is "0::/path", and each group on that path may have a limit.
    const std::string own = proc_field((root / "proc/self/cgroup").c_str(), "0::");
    std::filesystem::path group = root / "sys/fs/cgroup";
    for (const std::filesystem::path& part : std::filesystem::path("." + own.substr(own.empty() ? 0 : 1))) {
        group /= part;
        if (std::size_t limit = 0; std::ifstream(group / "memory.max") >> limit) {
            room.total = std::min(room.total, limit);
            room.available = std::min(room.available, limit - std::min(limit, bytes_held(group)));
        }
    }
    return room;
}

} // namespace gputune
