#include "profiler/base/machine.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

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

std::vector<int> processors_of(const std::string& spec) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        throw_errno("list this process's cores");
    }
    std::vector<int> processors;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (CPU_ISSET(processor, &allowed)) {
            if (spec == fmt::format("cpu:{}", processors.size())) {
                return {processor};
            }
            processors.push_back(processor);
        }
    }
    if (spec != "cpu") {
        throw InputError("there is no device '{}': this process may use {}, so the last is cpu:{}", spec,
                         count_of(processors.size(), "core"), processors.size() - 1);
    }
    return processors;
}

std::string cpu_device_name(const std::string& spec) {
    return fmt::format("{} ({})", proc_field("/proc/cpuinfo", "model name"),
                       count_of(processors_of(spec).size(), "core"));
}

std::string proc_field(const char* path, std::string_view key) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(key)) {
            return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
        }
    }
    return {};
}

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

void for_each_piece(std::size_t count, std::size_t piece, const std::function<void(std::size_t, std::size_t)>& work) {
    const std::size_t pieces = (count + piece - 1) / piece;
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::map<std::size_t, std::exception_ptr> faults;
    const auto take_pieces = [&, work] {
        for (std::size_t mine = next++; mine < pieces; mine = next++) {
            try {
                work(mine * piece, std::min(count, (mine + 1) * piece));
            } catch (...) {
                next = pieces;
                const std::scoped_lock lock(mutex);
                faults.emplace(mine, std::current_exception());
            }
        }
    };
    std::vector<std::jthread> helpers;
    const std::size_t threads = pieces > 1 ? std::min<std::size_t>(pieces, std::thread::hardware_concurrency()) : 1;
    while (helpers.size() + 1 < threads) {
        helpers.emplace_back(take_pieces);
    }
    take_pieces();
    helpers.clear();
    if (!faults.empty()) {
        std::rethrow_exception(faults.begin()->second);
    }
}

} // namespace gputune
