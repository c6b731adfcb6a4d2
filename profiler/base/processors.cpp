#include "profiler/base/processors.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <sched.h>

#include <fstream>

namespace gputune {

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

} // namespace gputune
