#pragma once

#include "profiler/base/files.hpp"
#include "profiler/device/work_count.hpp"
#include "profiler/trace/trace_format.hpp"

#include <functional>
#include <map>

namespace gputune::trace {

/// One process's trace file, except for its events, which stay on disk.
struct ProcessTrace {
    struct NamedOperation : Operation {
        std::string name;
    };
    struct NamedDevice : Device {
        std::string name;
    };
    struct ReadReplay : Replay {
        CounterReading counters;
    };
    /// Where one record's events lie.
    struct Run {
        std::uint64_t first_start_ns = 0;
        std::uint64_t offset = 0;
        std::uint64_t count = 0;
    };

    fs::path path;
    std::string name;
    std::map<std::uint32_t, NamedDevice> devices;
    std::vector<NamedOperation> operations;
    std::vector<ReadReplay> replays; ///< Their operations are in range.
    std::vector<Run> runs;
    std::vector<std::string> notes;
    std::string refusal;
    bool finished = false;
};

/// The files of a folder, oldest process first. Each is read up to its first record that is cut short or damaged.
std::vector<ProcessTrace> read_processes(const fs::path& folder);

/// Every valid event of every process in the order of their starts, with the index of its process.
/// It holds only a few events from each of the runs that overlap in time.
void for_each_event(const std::vector<ProcessTrace>& processes,
                    const std::function<void(std::size_t, const Event&)>& visit);

} // namespace gputune::trace
