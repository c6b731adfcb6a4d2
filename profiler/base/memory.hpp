#pragma once

#include <cstddef>
#include <filesystem>

namespace gputune {

/// Limits in bytes. Beyond either, the system would still grant the memory (overcommit), and kill a process later.
struct MemoryRoom {
    std::size_t total = 0;
    std::size_t available = 0;
};

/// The machine's limits, or a container's or batch job's if lower (cgroup v2). `root` holds proc/ and sys/.
MemoryRoom memory_room(const std::filesystem::path& root = "/");

} // namespace gputune
