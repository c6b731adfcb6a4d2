#pragma once

#include <cstddef>
#include <filesystem>

namespace gputune {

/// In bytes. Past either, the system would grant the memory all the same, and kill some process later.
struct MemoryRoom {
    std::size_t total = 0;
    std::size_t available = 0;
};

/// The machine's, or less where a container or a batch job has a limit (cgroup v2). `root` holds proc/ and sys/.
MemoryRoom memory_room(const std::filesystem::path& root = "/");

} // namespace gputune
