#pragma once

#include "profiler/trace/trace_format.hpp"

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace gputune::trace {

/// One process's file. Thread-safe. It runs inside the user's program, so it fails quietly: after a failed
/// write it writes nothing more, and the reader finds a file that was never finished.
class Writer {
public:
    Writer(const std::string& folder, const std::string& process);

    /// The number of an operation, which is written the first time that it is seen.
    std::uint32_t operation(const Operation& operation, std::string_view name);
    void add(const Device& device, std::string_view name);
    void add(std::vector<Event> events);
    void add(const Replay& replay, std::string_view metrics);
    void add(Tag tag, std::string_view text = {});

private:
    void append(Tag tag, std::string_view fixed, std::string_view text);

    std::recursive_mutex mutex_;
    std::string path_;
    std::string key_;
    std::unordered_map<std::string, std::uint32_t> operations_;
};

} // namespace gputune::trace
