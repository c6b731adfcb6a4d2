#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gputune {

/// The OS core ids for a CPU device spec: "cpu" is every core that this process may use, and "cpu:N" the Nth of them.
/// Throws InputError for any other spec.
std::vector<int> processors_of(const std::string& spec);

/// DeviceInfo::name of that device: "AMD EPYC (2 cores)".
std::string cpu_device_name(const std::string& spec);

/// The value on the first "key : value" line of a file under /proc; empty if there is none.
std::string proc_field(const char* path, std::string_view key);

/// Limits in bytes. Beyond either, the system would still grant the memory (overcommit), and kill a process later.
struct MemoryRoom {
    std::size_t total = 0;
    std::size_t available = 0;
};

/// The machine's limits, or a container's or batch job's if lower (cgroup v2). `root` holds proc/ and sys/.
MemoryRoom memory_room(const std::filesystem::path& root = "/");

/// Cuts [0, count) into pieces of `piece`, and calls `work(begin, end)` for each, on every core that this process may
/// use. Each thread has its own copy of `work`. Pieces are begun in order and always finished, so the exception that
/// comes out is that of the first piece that fails, on any number of cores.
void for_each_piece(std::size_t count, std::size_t piece, const std::function<void(std::size_t, std::size_t)>& work);

} // namespace gputune
